"""Choose a sheet of a workbook, and read its cells with calamine."""

import io
from typing import Any, NamedTuple

from ...errors import InputError, list_some, quote, suggest
from ..files import File, split_suffix
from ..matching import Matcher
from ..options import name_option
from .parts import LARGEST_EXACT


class Sheet(NamedTuple):
    origin: str  # for messages
    rows: list[list[Any]]  # of equal length, from cell A1. An empty cell is None, and an error is its text
    merged: list[tuple[tuple[int, int], tuple[int, int]]]  # the row and column of the first and last cell, from 0


def read_sheet(file: File, name: str | None) -> Sheet:
    """The sheet of this name or, without a name, the only visible one that has cells."""
    try:
        import python_calamine as calamine
    except ImportError:
        raise InputError(f"{file.name} is a workbook. Install fastbayes[excel] to read it.") from None

    with file.reading("a workbook"), file.open_stream() as stream:
        content = io.BytesIO(stream.read())
    has_merges = split_suffix(file.path)[0] != ".ods"  # calamine does not read them there
    try:
        with calamine.load_workbook(content) as workbook:
            listed = [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
            if name is None:
                names = [sheet.name for sheet in listed if sheet.visible == calamine.SheetVisibleEnum.Visible]
            else:
                names = [_find(name, [sheet.name for sheet in listed], file)]
            sheet = _only_filled([workbook.get_sheet_by_name(own, load_merged_cells=has_merges) for own in names], file)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    except calamine.PasswordError:
        raise InputError(f"{file.name} is protected by a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        raise InputError(f"Cannot read {file.name} as a workbook; it may be cut off or damaged: {error}") from error
    for row in rows:
        row[:] = [cell.value if type(cell) is calamine.CellError else _plain(cell) for cell in row]
    return Sheet(f"sheet {quote(sheet.name)} of {file.name}", rows, sheet.merged_cell_ranges if has_merges else [])


def _find(name: str, names: list[str], file: File) -> str:
    position = Matcher(names).find(name)
    if position is None:
        raise InputError(f"There is no sheet {quote(name)} in {file.name}. {suggest(name, names)}")
    return names[position]


def _only_filled(sheets: list[Any], file: File) -> Any:
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise InputError(f"There are no cells in {list_some([sheet.name for sheet in sheets])} of {file.name}.")
    if len(filled) > 1:
        raise InputError(
            f"{file.name} has the sheets {list_some([sheet.name for sheet in filled])}. Choose one with "
            f"{name_option('sheet', 'NAME')}."
        )
    return filled[0]


def _plain(cell: Any) -> Any:
    """A workbook stores whole numbers as floats too."""
    if type(cell) is float and cell.is_integer() and abs(cell) <= LARGEST_EXACT:
        return int(cell)
    return None if cell == "" else cell
