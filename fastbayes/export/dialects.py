"""What differs between the databases, beyond the quoting and spelling that sqlglot knows."""

from typing import Literal, NamedTuple

DialectName = Literal["duckdb", "sqlite", "postgres", "spark"]

_SPACES = "' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160)"
_NUMBER = "NULLIF(CAST(x AS DOUBLE), CAST('NaN' AS DOUBLE))"
_INFINITY = "CAST('Infinity' AS DOUBLE)"


class SqlDialect(NamedTuple):
    """Its formulas are SQL in which `x` stands for a column."""

    name: DialectName  # as sqlglot has it
    number: str  # a double, with NULL for NaN
    seconds: str  # since 1970. A time without a zone is in UTC, whatever the session's zone
    folded: str  # text in lower case, without outer spaces
    infinity: str = _INFINITY
    greatest: str = "GREATEST"
    least: str = "LEAST"
    merges_subqueries: bool = False  # by copying a column's formula to each of its uses
    most_columns: int | None = None  # of a SELECT
    longest_name: int | None = None  # in bytes


DIALECTS: dict[DialectName, SqlDialect] = {
    "duckdb": SqlDialect(
        "duckdb",
        number=_NUMBER,
        seconds="CAST(EPOCH_US(x) AS DOUBLE) / 1e6",
        folded=f"LOWER(TRIM(CAST(x AS TEXT), {_SPACES}))",
    ),
    "sqlite": SqlDialect(
        "sqlite",
        # Any cell may hold text, such as an empty field of a CSV file, which a cast alone would take for zero.
        number="CASE WHEN CAST(x AS REAL) = x OR TYPEOF(x) = 'integer' THEN CAST(x AS REAL) END",
        seconds="UNIXEPOCH(x, 'subsec')",
        folded="LOWER(TRIM(CAST(x AS TEXT), CHAR(32, 9, 10, 13, 160)))",
        infinity="9e999",
        greatest="MAX",
        least="MIN",
        merges_subqueries=True,
        most_columns=2000,
    ),
    "postgres": SqlDialect(
        "postgres",
        number=_NUMBER,
        seconds="CAST(EXTRACT(EPOCH FROM x) AS DOUBLE)",
        folded=f"LOWER(BTRIM(CAST(x AS TEXT), {_SPACES}))",
        merges_subqueries=True,
        most_columns=1664,
        longest_name=63,
    ),
    "spark": SqlDialect(
        "spark",
        number=_NUMBER,
        seconds="""
            CAST(UNIX_MICROS(CASE
                WHEN TYPEOF(x) = 'timestamp' THEN CAST(x AS TIMESTAMP)
                ELSE CAST(CAST(CAST(x AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP)
            END) AS DOUBLE) / 1e6
        """,
        folded=f"LOWER(BTRIM(CAST(x AS STRING), {_SPACES}))",
    ),
}
