"""Score on a cluster: each partition on its own."""

import copy
import functools
from collections.abc import Sequence

from ..arguments import as_list
from ..base.decisions import Costs, Threshold
from ..base.predictor import Predictor, scorer_of
from ..base.scoring_pass import UnseenRule
from ..base.streaming import score_batches
from ..tables.opening import as_table
from .frames import ClusterFrame, as_frame


def score(
    model: Predictor,
    frame: ClusterFrame,
    keep: str | Sequence[str] = (),
    *,
    unseen: UnseenRule | None = None,
    threshold: Threshold | None = None,
    costs: Costs | None = None,
    explain: int | None = None,
    interval: float | None = None,
) -> ClusterFrame:
    """Score a Dask or Spark DataFrame, lazily.

    Parameters
    ----------
    model : fitted model
        Any classifier, or a regression.
    frame : Dask or Spark DataFrame
        It must have every column that the model uses.
    keep, unseen, threshold, costs, explain, interval
        As in `score_file`.

    Returns
    -------
    DataFrame
        Of the same kind, with the columns that `score_file` writes. A Dask frame keeps its index.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import fastbayes as fb
    >>> model = fb.NaiveBayes().fit({"sky": ["sun", "rain"], "play": ["yes", "no"]}, "play")
    >>> frame = dd.from_dict({"sky": ["sun", "rain"]}, npartitions=2)
    >>> fb.distributed.score(model, frame)["prediction"].compute().tolist()
    ['yes', 'no']
    """
    partitioned = as_frame(frame)
    table = as_table(partitioned.empty)
    scorer = scorer_of(model).for_table(table)
    needed = scorer.request(table).names
    kept = [table.names[position] for position in table.locate(as_list(keep))]
    # A model that was fitted on an array finds its columns by position, so none may be dropped.
    if None not in table.find(scorer.used):
        partitioned = partitioned.select({*needed, *kept})

    frozen = copy.copy(model)  # the scores are computed later, perhaps after another fit
    score_partition = functools.partial(
        score_batches,
        frozen,
        keep=kept,
        unseen=unseen,
        threshold=threshold,
        costs=costs,
        explain=explain,
        interval=interval,
    )
    return partitioned.transform(score_partition, kept)
