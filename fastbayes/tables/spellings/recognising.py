"""Tell numbers and dates from words."""

from .dates import DATES, DURATION, NEARLY_DATE
from .numbers import NEARLY_NUMBER, NUMBERS
from .spelling import Pattern

SPELLINGS = (*NUMBERS, *DATES, DURATION)
NUMBER = Pattern.any_of(*NUMBERS)
DATE = Pattern.any_of(*DATES, DURATION)
NEARLY = Pattern.any_of(NEARLY_NUMBER, NEARLY_DATE)

# Whatever is or nearly is a number or a date passes this short test. Most words fail it, and need no other.
_FIRST_WORDS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
_FIRST_WORDS += r"|usd|eur|gbp|chf|jpy|ca|approx|about|rs|kr|[a-z]{1,2}\$"
NOT_PLAINLY_A_WORD = Pattern(
    f"(?:[^a-z0-9]{{0,4}}|(?:{_FIRST_WORDS})[^0-9]{{0,20}})[0-9\uff10-\uff19\u0660-\u0669].*|[^a-z]?(?:inf|infinity|nan)"
)


def is_number(cell: str) -> bool:
    return NOT_PLAINLY_A_WORD.matches_cell(cell) and NUMBER.matches_cell(cell)


def is_date(cell: str) -> bool:
    return NOT_PLAINLY_A_WORD.matches_cell(cell) and DATE.matches_cell(cell)
