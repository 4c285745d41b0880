"""`fastbayes info`."""

import math
from itertools import combinations

import click

from .left_out import tell_left_out
from .options import Kinds, bins_option, ignore_option, json_option, kinds_option, threads_option
from .output import print_json, print_table, say
from .progress import reading
from .reading_options import OpenData, reading_options
lazy from ..network.learning.information import InformationMatrix, Profile

_MOST_PAIRS = 20
_FORMATS = {
    "column": "",
    "states": ",",
    "missing": ",",
    "entropy": ".4f",
    "information": ".4f",
    "share": ".1%",
    "p_value": ".2g",
}


@click.command()
@click.argument("data")
@click.option("--target", "-t", metavar="COLUMN", help="Rank the other columns by what they tell of this one.")
@click.option("--plot", metavar="FILE", help="Draw the matrix of all pairs: .svg, .png or .pdf.")
@ignore_option
@kinds_option
@bins_option
@json_option
@threads_option
@reading_options
def info(
    open_data: OpenData,
    target: str | None,
    plot: str | None,
    ignore: tuple[str, ...],
    kinds: Kinds,
    bins: int,
    as_json: bool,
) -> None:
    """Measure the information in the columns of DATA, in bits."""

    table = open_data()
    with reading("Reading", table):
        profile = Profile(table, target, ignore, kinds, bins)
    matrix = None
    if plot or target is None:
        matrix = profile.matrix()
        if plot:
            matrix.plot(plot)

    if as_json:
        print_json(_fields(profile, matrix))
    else:
        _print_columns(profile)
        if target is None and matrix is not None and len(matrix.names) > 1:
            say()
            _print_strongest_pairs(matrix)
    tell_left_out(profile.left_out)


def _fields(profile: Profile, matrix: InformationMatrix | None) -> dict[str, object]:
    fields: dict[str, object] = {"target": profile.target, "columns": profile.columns(), "left_out": profile.left_out}
    if matrix is not None:
        fields["mutual_information"] = matrix.values
        fields["names"] = matrix.names
    return fields


def _print_columns(profile: Profile) -> None:
    columns = profile.columns()
    titles = {"share": f"share of {profile.target}'s", "p_value": "p-value"}
    header = [titles.get(key, key) for key in columns[0]]
    rows = []
    for column in columns:
        rows.append([format(value, _FORMATS[key]) for key, value in column.items()])
    print_table(header, rows)


def _print_strongest_pairs(matrix: InformationMatrix) -> None:
    names = matrix.names
    bits = matrix.values
    pairs = [pair for pair in combinations(range(len(names)), 2) if not math.isnan(bits[pair])]
    pairs.sort(key=lambda pair: -bits[pair])
    rows = [[names[one], names[other], f"{bits[one, other]:.4f}"] for one, other in pairs[:_MOST_PAIRS]]
    print_table(["strongest pairs", "", "information"], rows, text_columns=2)
