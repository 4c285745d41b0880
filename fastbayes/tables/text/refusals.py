"""Refuse a column of text, naming a cell that shows why and the option that settles it."""

from collections.abc import Sequence

import pyarrow.compute as pc

from ...errors import InputError
from ..options import TextOptions, name_option
from ..spellings.dates import NEARLY_DATE
from ..spellings.recognising import DATE
from ..spellings.spelling import CellSpelling
from ..table import Role
from .column import TextColumn
from .evidence import ColumnEvidence, are_words


def refuse_doubt(evidence: ColumnEvidence, rivals: Sequence[CellSpelling], question: str, option: str) -> InputError:
    one, other = evidence.disagreeing(rivals)[0]
    column = evidence.differences[frozenset([one, other])]
    differ = pc.not_equal(column.values(one), column.values(other)).fill_null(True)
    cell = column.name_first(differ.to_numpy(zero_copy_only=False))
    return InputError(f"The value {cell} is ambiguous: {question}? Say which with {name_option(option)}.")


def refuse_order(evidence: ColumnEvidence, order: str | None) -> InputError:
    failed = [(spelling, column) for spelling, column in evidence.misfits.items() if spelling.convention == order]
    spelling, column = max(failed, key=lambda pair: pair[0].matches(pair[1].text).sum())
    cell = column.name_first(~spelling.matches(column.text))
    return InputError(f"The value {cell} does not have the {order} first, though {name_option('date_order')} says so.")


def refuse_unformatted(evidence: ColumnEvidence, options: TextOptions) -> InputError:
    assert options.date_format is not None
    column = evidence.misfits[options.date_format]
    cell = column.name_first(~options.date_format.matches(column.text))
    return InputError(
        f"The value {cell} does not fit the date format, as most of its column does. Correct it, name it with "
        f"{name_option('missing')}, or keep the column as numbers with {name_option('kinds', 'COLUMN=number')}."
    )


def refuse_currencies(evidence: ColumnEvidence) -> InputError:
    sign, column = list(evidence.currencies.items())[-1]
    cell = column.name_first(pc.match_substring(column.text, sign).fill_null(False).to_numpy(zero_copy_only=False))
    return InputError(
        f"The value {cell} is not spelled like the rest of its column, which has another currency. Convert the "
        "amounts to one, or ignore the column."
    )


def refuse_stray(evidence: ColumnEvidence, role: Role, options: TextOptions) -> InputError:
    ways_out = ["Write it as a plain number or date" if evidence.nearly else "Correct it"]
    if evidence.with_words is not None:
        column = evidence.with_words
        cell = column.name_first(are_words(column.text, options.date_format))
        fault = "is not a number or a date"
        ways_out.append(f"name it as a missing value with {name_option('missing')}")
    else:
        spelling, column = _last_to_fail(evidence)
        cell = column.name_first(~spelling.matches(column.text))
        fault = "is not spelled like the rest of its column"
        if role is Role.DATE and not spelling.matches(column.text).any():
            fault = "is not a date, but the column should hold dates"
    first_values = column.present[:1000]
    if role is Role.DATE or (NEARLY_DATE.matches(first_values) | DATE.matches(first_values)).any():
        ways_out.append(f"say how its dates are written with {name_option('date_format')}")
    if role is Role.ANY:
        ways_out.append(
            f"ignore the column or declare it categorical with {name_option('kinds', 'COLUMN=categorical')}"
        )
    return InputError(f"The value {cell} {fault}. {', or '.join(ways_out)}.")


def _last_to_fail(evidence: ColumnEvidence) -> tuple[CellSpelling, TextColumn]:
    """Of the spellings that held out until the last block with a misfit, the one that fits most of that block."""
    last = list(evidence.misfits.values())[-1]
    survivors = [spelling for spelling, column in evidence.misfits.items() if column is last]
    return max(survivors, key=lambda spelling: last.weights[spelling.matches(last.present)].sum()), last
