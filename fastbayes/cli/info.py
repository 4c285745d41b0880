"""`fastbayes info`."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import click

from .options import ignore_option, json_option, kinds_option, reads_table
from .output import print_json, print_table, reading, say, tell_left_out

_MOST_PAIRS = 20


@click.command()
@click.argument("data")
@click.option("--target", "-t", metavar="COLUMN", help="Rank the other columns by what they tell of this one.")
@click.option("--plot", metavar="FILE", help="Draw the matrix of all pairs: .svg, .png or .pdf.")
@ignore_option
@kinds_option
@click.option("--bins", type=int, default=5, show_default=True, help="How many bins of equal frequency for a number.")
@json_option
@reads_table
def info(open_data: Callable[[], Any], target: str | None, plot: str | None, as_json: bool, **options: Any) -> None:
    """Measure the information in the columns of DATA, in bits."""
    from ..network.learning.information import Profile

    with reading("Reading", table := open_data()):
        profile = Profile(table, target, **options)
    matrix = profile.matrix() if plot or target is None else None
    if matrix and plot:
        matrix.plot(plot)
    columns = profile.columns()
    if as_json:
        pairs = {"mutual_information": matrix.values, "names": matrix.names} if matrix else {}
        print_json({"target": profile.target, "columns": columns, "left_out": profile.left_out} | pairs)
        return
    formats = {
        "column": "",
        "states": ",",
        "missing": ",",
        "entropy": ".4f",
        "information": ".4f",
        "share": ".1%",
        "p_value": ".2g",
    }
    titles = {"share": f"share of {profile.target}'s", "p_value": "p-value"}
    print_table(
        [titles.get(key, key) for key in columns[0]],
        ([format(own[key], formats[key]) for key in own] for own in columns),
    )
    if matrix and target is None and len(matrix.names) > 1:
        known = [
            (a, b, value) for a, b in combinations(range(len(matrix.names)), 2) if (value := matrix.values[a, b]) >= 0
        ]
        strongest = sorted(known, key=lambda pair: -pair[2])[:_MOST_PAIRS]
        say()
        print_table(
            ["strongest pairs", "", "information"],
            ([matrix.names[a], matrix.names[b], f"{bits:.4f}"] for a, b, bits in strongest),
            2,
        )
    tell_left_out(profile.left_out)
