"""The base of classifiers that are a sum of terms, and so can explain each row."""

import pyarrow as pa

from ...arguments import check_count
from ...base.classifier import Classifier
from ...base.predictor import OutputOptions, Writer
from ...base.scorer import Scored
from ...tables.types import Label, TableLike
from .explaining import Contributions, Explainer, explainer_for
from .scorer import TermScorer

_DEFAULT_REASONS = 3


class TermClassifier(Classifier):
    """Its `_make_scorer` gives a `TermScorer`."""

    _output_options = frozenset({"threshold", "costs", "explain"})

    def explain(self, data: TableLike, label: Label | None = None, against: Label | None = None) -> Contributions:
        """Each term's part in the log-odds of one class against another.

        Parameters
        ----------
        data : table
            The rows.
        label, against : class, optional
            The two classes. By default they are each row's two likeliest.

        Returns
        -------
        Contributions
            Its `values` and `prior` add up to the log-odds.

        Examples
        --------
        >>> import fastbayes as fb
        >>> model = fb.NaiveBayes().fit({"sky": ["sun", "rain"], "play": ["yes", "no"]}, "play")
        >>> found = model.explain({"sky": "sun"})
        >>> found.label.tolist(), found.names, found.values.round(2).tolist()
        (['yes'], ['sky'], [[0.69]])
        """
        explainer = self._explainer()
        return self._in_one_pass(data, lambda scoring: explainer.explain(scoring, label, against))

    def _explainer(self) -> Explainer:
        scorer = self._scorer()
        assert isinstance(scorer, TermScorer)
        return explainer_for(scorer)

    def _writer(self, options: OutputOptions, to_file: bool) -> Writer:
        writer = super()._writer(options, to_file)
        if not options.explain:
            return writer
        explainer = self._explainer()
        wanted = _DEFAULT_REASONS if options.explain is True else check_count(options.explain, "explain", 1, 10**6)
        count = min(wanted, len(explainer.names))
        rule = self._decision_rule(options)

        def columns(scored: Scored) -> list[pa.Array]:
            chosen = scored.output.best if rule is None else rule(scored.output.scores)
            return writer.columns(scored) + explainer.top_reasons(scored, chosen, count)

        names = [f"{word}_{rank}" for rank in range(1, count + 1) for word in ("reason", "contribution")]
        return Writer(writer.names + names, columns, writer.never_null)
