"""A SELECT that is built in stages, of which each is a subquery that reads the one before."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from ..errors import InputError, quote
from .dialects import SqlDialect
from .expressions import Sql, identifier, integer

_SOURCE = "source"


class StagedQuery:
    """Only the first stage and the last use the user's names, so those cannot clash with the ones between."""

    def __init__(self, table: Sequence[str], dialect: SqlDialect) -> None:
        self.dialect = dialect
        self._table = [identifier(part, dialect) for part in table]
        self._formulas: dict[str, Sql] = {}
        self._stages: dict[str, int] = {}  # in which each column is computed
        self._counts: Counter[str] = Counter()

    def source(self, name: str) -> Sql:
        """A column of the table. It is qualified, or SQLite would take a name that it cannot find for text."""
        return exp.Column(this=identifier(name, self.dialect), table=exp.to_identifier(_SOURCE))

    def define(self, stem: str, formula: Sql) -> Sql:
        """A new column, which is computed once, in the first stage that has all that it needs."""
        self._counts[stem] += 1
        name = f"{stem}_{self._counts[stem]}"
        self._formulas[name] = formula
        self._stages[name] = self._first_stage_after([formula])
        return exp.column(name)

    def write(self, outputs: Mapping[str, Sql]) -> str:
        """The outputs are formulas of defined columns."""
        self._check_names(outputs)
        columns = [exp.Alias(this=formula, alias=identifier(name, self.dialect)) for name, formula in outputs.items()]
        last = self._first_stage_after(outputs.values())
        query = self._select(columns, last)
        return query.sql(self.dialect.name, copy=False, pretty=True, max_text_width=10**9)

    def _first_stage_after(self, formulas: Iterable[Sql]) -> int:
        return 1 + max((self._stages[name] for name in _needs(formulas)), default=-1)

    def _select(self, columns: Sequence[Sql], stage: int) -> exp.Select:
        self._check_width(len(columns))
        select = exp.Select(expressions=list(columns))
        if stage == 0:
            parts = dict(zip(("this", "db", "catalog"), reversed(self._table)))
            return select.from_(exp.Table(**parts, alias=exp.TableAlias(this=exp.to_identifier(_SOURCE))), copy=False)

        needed = _needs(columns)
        earlier = [self._column_in(name, stage - 1) for name in self._formulas if name in needed]
        inner = self._select(earlier, stage - 1)
        if self.dialect.merges_subqueries:  # an offset prevents that
            inner.set("offset", exp.Offset(expression=integer(0)))
            if self.dialect.name == "sqlite":
                inner.set("limit", exp.Limit(expression=integer(-1)))
        return select.from_(inner.subquery(f"stage_{stage}", copy=False), copy=False)

    def _column_in(self, name: str, stage: int) -> Sql:
        if self._stages[name] < stage:
            return exp.column(name)
        return exp.Alias(this=self._formulas[name], alias=exp.to_identifier(name))

    def _check_width(self, width: int) -> None:
        most = self.dialect.most_columns
        if most is not None and width > most:
            raise InputError(
                f"The model is too wide for the dialect {self.dialect.name}: "
                f"its query needs {width:,} columns, and a SELECT may have {most:,}."
            )

    def _check_names(self, names: Iterable[str]) -> None:
        longest = self.dialect.longest_name
        for name in names:
            if longest is not None and len(name.encode()) > longest:
                raise InputError(
                    f"The column {quote(name)} cannot be written in the dialect {self.dialect.name}, "
                    f"which cuts names off after {longest} bytes."
                )


def _needs(formulas: Iterable[Sql]) -> set[str]:
    """The defined columns that the formulas read."""
    return {column.name for formula in formulas for column in formula.find_all(exp.Column) if not column.table}
