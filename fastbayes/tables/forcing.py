"""Read some columns as numbers or as dates, whatever their cells suggest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, list_some, quote
from .batch import Batch
from .cells import decoded, is_continuous, is_date, is_text, to_arrow, type_of
from .markers import Markers
from .options import DEFAULT_OPTIONS, TextOptions, name_option
from .spellings.calendar import TIMESTAMP
from .spellings.dates import COMPACT, DATES, UNAMBIGUOUS_DATES
from .spellings.numbers import COMMA, PLAIN, POINT
from .spellings.spelling import Spelling
from .table import PASSED_ON, Request, Role, Table, View

FORCED_KINDS = {"number": Role.NUMBER, "date": Role.DATE}
_FAULTS = {
    Role.NUMBER: f"is not a plain number. If it has separators, name its decimal mark with {name_option('decimal')}",
    Role.DATE: f"is not a date, or is an ambiguous one. Say how it is written with {name_option('date_format')}",
}


def is_forced(kind: object) -> bool:
    return isinstance(kind, str) and kind in FORCED_KINDS


def with_kinds(table: Table, kinds: Mapping[str, Any], options: TextOptions = DEFAULT_OPTIONS) -> Table:
    """The table, with those of the kinds that are "number" or "date"."""
    forced = {name: FORCED_KINDS[kind] for name, kind in kinds.items() if is_forced(kind)}
    return ForcedKinds(table, forced, options) if forced else table


def check_forced_kinds(kinds: Mapping[str, str] | None) -> dict[str, str]:
    if kinds is not None and not isinstance(kinds, Mapping):
        raise InputError(f"kinds must be a dict, not {quote(kinds)}.")
    for name, kind in (kinds or {}).items():
        if not is_forced(kind):
            raise InputError(
                f"For reading, the kind of {quote(name)} must be one of {list_some(list(FORCED_KINDS))}, not "
                f"{quote(kind)}. Other kinds belong to the model that is fitted."
            )
    return dict(kinds or {})


class ForcedKinds(View):
    """A text file reads a column by its role. The text of any other source is read here."""

    def __init__(self, table: Table, roles: Mapping[str, Role], options: TextOptions) -> None:
        super().__init__(table)
        self.rows = table.rows
        self.roles = roles
        self.options = options

    def column_holding(self, values: Any) -> str | None:
        return self.table.column_holding(values)

    def _forced(self, request: Request) -> tuple[Request, list[int]]:
        """The request with the forced roles, and their places in it."""
        by_position = dict(zip(self.locate(list(self.roles)), self.roles.values()))
        roles = list(request.roles)
        places = []
        for place, position in enumerate(request.positions.tolist()):
            if position in by_position and roles[place] not in PASSED_ON:
                roles[place] = by_position[position]
                places.append(place)
        return request._replace(roles=roles), places

    def settle(self, request: Request) -> None:
        self.table.settle(self._forced(request)[0])

    def _read(self, request: Request) -> Iterator[Batch]:
        request, places = self._forced(request)
        for batch in self.table.batches(request):
            columns = list(batch.columns)
            for place in places:
                columns[place] = self._converted(batch, place, request.roles[place])
            yield Batch(columns, batch.names, batch.start, batch.place)

    def _converted(self, batch: Batch, place: int, role: Role) -> Any:
        cells = decoded(to_arrow(batch.columns[place]))
        if is_date(type_of(cells)) or (role is Role.NUMBER and is_continuous(cells)):
            return cells
        if role is Role.NUMBER and not is_text(cells.type):
            return batch.numbers(place)
        try:
            text = Markers(self.options.markers).tidy(cells.cast(pa.string()))
        except pa.ArrowException:
            raise batch.refuse_type(place) from None
        values = _read_each_cell(text, self._spellings(role), pa.float64() if role is Role.NUMBER else TIMESTAMP)
        if values.null_count > text.null_count:
            row = pc.index(pc.and_(values.is_null(), text.is_valid()), True).as_py()
            raise batch.refuse(place, row, _FAULTS[role])
        return values

    def _spellings(self, role: Role) -> Sequence[Spelling]:
        """Cells are read one by one here, so only the spellings that leave no doubt are tried."""
        options = self.options
        if role is Role.NUMBER:
            return [{None: PLAIN, ".": POINT, ",": COMMA}[options.decimal]]
        ordered = [spelling for spelling in DATES if spelling.convention == options.date_order]
        return [*filter(None, [options.date_format]), *UNAMBIGUOUS_DATES, *ordered, COMPACT]


def _read_each_cell(text: pa.Array, spellings: Sequence[Spelling], dtype: pa.DataType) -> pa.Array:
    """By the first spelling that fits it. Null where none does."""
    values = pa.nulls(len(text), dtype)
    for spelling in spellings:
        if values.null_count == text.null_count:
            break
        fitting = pc.if_else(pa.array(spelling.matches(text)), text, pa.nulls(len(text), text.type))
        values = pc.coalesce(values, spelling.parse(fitting))
    return values
