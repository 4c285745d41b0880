"""`to_sql`. It can be imported without sqlglot."""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec

from ..arguments import as_list, check_choice
from ..base.decisions import Threshold
from ..base.predictor import Predictor, check_predictor
from ..errors import FastBayesError, FastBayesWarning, InputError, quote
from .dialects import DIALECTS, DialectName
lazy from .models import write_select

_MOST_PARTS = 3  # a catalog, a schema and a table


def to_sql(
    model: Predictor,
    table: str | Sequence[str],
    dialect: DialectName = "duckdb",
    keep: str | Sequence[str] = (),
    *,
    threshold: Threshold | None = None,
) -> str:
    """Write one SELECT that scores a table inside a database. It needs the extra ``fastbayes[sql]``.

    Parameters
    ----------
    model : fitted model
        An additive classifier, naive Bayes, a neural tree or a regression.
    table : str or list of str
        The table or view, such as "accounts" or "sales.accounts". Give a name that holds a dot as a list of its parts.
    dialect : {"duckdb", "sqlite", "postgres", "spark"}
        The database that will run the query.
    keep : list of str
        Columns of the table to pass on unchanged.
    threshold : float or dict, optional
        For a classifier, as in `score_file`: predict a class from this probability on. By default it is the model's
        own threshold, if it has one.

    Returns
    -------
    str
        A query with the columns that `score_file` writes: the kept ones, ``prediction`` and, for a classifier,
        ``p_<class>``.

    Examples
    --------
    >>> import sqlite3
    >>> import fastbayes as fb
    >>> model = fb.NaiveBayes().fit({"sky": ["sun", "sun", "rain"], "play": ["yes", "yes", "no"]}, "play")
    >>> database = sqlite3.connect(":memory:")
    >>> _ = database.execute("CREATE TABLE days AS SELECT 7 AS id, 'sun' AS sky")
    >>> database.execute(fb.to_sql(model, "days", dialect="sqlite", keep=["id"])).fetchall()
    [(7, 'yes', 0.18..., 0.81...)]
    >>> database.close()
    """
    check_predictor(model)
    chosen = DIALECTS[check_choice(dialect, "The dialect", list(DIALECTS))]
    parts = _names(table.split(".") if isinstance(table, str) else table, "table")
    if not 1 <= len(parts) <= _MOST_PARTS or not all(parts):
        raise InputError(f"Name the table as table, schema.table or catalog.schema.table, not as {quote(table)}.")
    if find_spec("sqlglot") is None:
        raise FastBayesError("Writing SQL needs sqlglot: pip install 'fastbayes[sql]'.")

    query = write_select(model, parts, chosen, _names(keep, "keep"), threshold)
    if model.unseen == "error":
        message = "The model refuses unseen values, but its SQL cannot: it scores them as with unseen='ignore'."
        warnings.warn(message, FastBayesWarning, stacklevel=2)
    return query


def _names(given: object, option: str) -> list[str]:
    names = as_list(given)
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"The {option} option takes names, not {quote(name)}.")
    return names
