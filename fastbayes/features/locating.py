"""Find a model's columns in a table."""

from collections.abc import Sequence

from ..errors import InputError
from ..tables.memory import positional_names
from ..tables.table import Table, is_attribute


def locate_inputs(table: Table, inputs: Sequence[str], wanted: Sequence[str], target: str | None) -> Sequence[int]:
    """The positions of the wanted ones among a model's inputs.

    They are found by name, or by position if either the model or the table came from an array.
    """
    from_array = tuple(inputs) == positional_names(len(inputs))
    if table.named and (not from_array or None not in table.find(wanted)):
        return table.locate(wanted)

    columns: Sequence[int] = range(len(table.names))
    if table.named:
        columns = [position for position in columns if is_attribute(table.names[position])]
    if len(columns) != len(inputs):
        still_holds_target = target in table.names and set(inputs) <= set(table.names)
        if table.named or still_holds_target:
            return table.locate(wanted)
        raise InputError(f"X has {len(columns)} features, but fastbayes is expecting {len(inputs)} features as input.")
    if len(wanted) == len(inputs) and tuple(wanted) == tuple(inputs):
        return columns
    positions = dict(zip(inputs, columns))
    return [positions[name] for name in wanted]
