"""What exact inference can be asked to compute."""

from enum import IntEnum


class Task(IntEnum):
    """What the output receives. Every task also gives each row's log-probability."""

    JOINT = 0  # (the kept variables' joint states, rows); nothing if no variable is kept
    MARGINALS = 1  # (states of the wanted variables, rows)
    EXPLANATION = 2  # (wanted variables, rows): the most probable states. The log-probability is then theirs
    COUNTS = 3  # (1, entries of all tables): expected counts, added to what is there
