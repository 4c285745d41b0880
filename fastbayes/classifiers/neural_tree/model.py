"""The neural decision tree as a classifier."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ...arguments import check_amount, check_choice, check_count, check_share, items_of, key_for
from ...atomic_write import PathLike
from ...base.classifier import Classifier
from ...base.scikit_learn import accepts_x
from ...base.scoring_pass import check_unseen_rule
from ...errors import InputError, TooLargeError
from ...features.discrete import discrete_options, discretise
from ...features.schema import Schema
from ...features.targets import require_target
from ...randomness import generator_for
from ...tables.matching import by_name
from . import saving
from .coding import default_coding, original_coding
from .derivatives import summarise
from .growing import MOST_DEPTH, Grower
from .scorer import TreeScorer
from .training import Recipe, attribute_strengths, train
from .tree import Rule, prune, read_rules

MOST_CLASSES = 200
_THRESHOLDS = 512  # candidates for a number
_MEASURED_ROWS = 10_000
_DEFAULTS = {"default": (5, 0.005, 2), "original": (1, 0.05, 1)}  # networks, derivative_penalty, min_rows


class NeuralTreeClassifier(Classifier):
    """Trains networks, and grows a tree by how strongly each attribute decides their output.

    method: "default", or "original" for the algorithm as published.
    hidden: the units in each hidden layer. networks: how many to average; 5, or 1 for the original.
    weight_penalty, derivative_penalty: the two constraints. The second is 0.005, or 0.05 for the original.
    accuracy: a node whose commonest class reaches this share is a leaf.
    min_rows: two branches of a split have at least this many rows; 2, or 1 for the original.
    prune: C4.5's pessimistic pruning; on, but off for the original.
    codes: for the original, {column: its values in order, or {value: code}}, in place of first appearance.
    ignore, kinds, unseen: as in naive Bayes.
    """

    _fitted: saving.Fitted | None = None

    def __init__(
        self,
        method: str = "default",
        seed: int | None = 0,
        ignore: Any = None,
        kinds: Any = None,
        *,
        hidden: Sequence[int] = (16,),
        networks: int | None = None,
        weight_penalty: float = 0.005,
        derivative_penalty: float | None = None,
        learning_rate: float = 0.03,
        max_steps: int = 1500,
        accuracy: float = 1.0,
        max_depth: int = 30,
        min_rows: int | None = None,
        prune: bool | None = None,
        codes: Mapping[str, Any] | None = None,
        unseen: str = "warn",
    ) -> None:
        vars(self).update({name: value for name, value in locals().items() if name != "self"})

    @accepts_x
    def fit(self, data: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` and `sample_weight` are names of columns, or arrays. The table is held in memory."""
        options = self.get_params()
        original = check_choice(options["method"], "The method", list(_DEFAULTS)) == "original"
        defaults = zip(("networks", "derivative_penalty", "min_rows"), _DEFAULTS[options["method"]])
        options |= {name: default for name, default in defaults if options[name] is None}
        recipe, count = _recipe(options), check_count(options["networks"], "networks", 1, 1000)
        limits = (
            check_share(options["accuracy"], "accuracy", math.nextafter(1, 2)),
            check_count(options["max_depth"], "max_depth", 1, MOST_DEPTH),
            check_count(options["min_rows"], "min_rows", 1, 10**9),
        )
        check_unseen_rule(self.unseen)
        if options["codes"] and not original:
            raise InputError("codes belong to the method 'original'. The default needs no order of values.")
        require_target(y)
        generator = generator_for(key_for(options["seed"]))
        columns = discrete_options(options["kinds"], _THRESHOLDS, options["ignore"])._replace(binning="quantile")
        schema, source = discretise(data, columns, y, sample_weight)
        states = list(source.states.values())
        if len(states[-1]) > MOST_CLASSES:
            raise TooLargeError(f"The target has {len(states[-1]):,} classes; a tree takes up to {MOST_CLASSES}.")
        codes, weights = source.load()
        given = by_name(dict(items_of(options["codes"], "codes")), list(source.states), "codes")
        coding = original_coding(source.states, codes, given) if original else default_coding(states, codes)
        order = generator.permutation(codes.shape[1])
        codes, weights = codes[:, order], weights[order] / weights.mean() if len(weights) else np.ones(len(order))
        networks, steps = train(coding, codes, weights, recipe, count, generator)
        root = Grower(states, codes, weights, coding, networks, original).grow(*limits)
        if (not original) if options["prune"] is None else options["prune"]:
            prune(root)
        free = train(
            coding, codes, weights, recipe._replace(on_weights=0.0, on_derivatives=0.0, max_steps=steps), 1, generator
        )[0]
        self._cached_scorer, self._fitted = (
            None,
            saving.Fitted(
                root,
                schema,
                attribute_strengths(networks, coding.inputs(codes[:, :_MEASURED_ROWS]), coding.starts),
                summarise(coding, states[:-1], codes, [*free, networks[0]]),
                networks,
                steps,
            ),
        )
        self._scorer()
        return self

    def _learned(self) -> saving.Fitted:
        if self._fitted is None:
            raise self._refuse_unfitted()
        return self._fitted

    def _schema(self) -> Schema:
        return self._learned().schema

    def _make_scorer(self) -> TreeScorer:
        return TreeScorer(self._learned().root, self._schema())

    strengths_ = property(
        lambda self: dict(
            sorted(zip(self._learned().attributes, self._learned().strengths.tolist()), key=lambda pair: -pair[1])
        ),
        doc="Each attribute's mean |dO/dx| over the training rows, strongest first.",
    )
    derivatives_ = property(
        lambda self: dict(zip(self._learned().attributes, self._learned().derivatives)),
        doc="How each attribute's derivative varies, without the constraints and with them.",
    )
    networks_ = property(lambda self: self._learned().networks)
    steps_ = property(lambda self: self._learned().steps)

    def rules(self) -> list[Rule]:
        """One for each leaf. Each prints as a sentence."""
        fitted = self._learned()
        return read_rules(fitted.root, fitted.attributes, fitted.schema.classes)

    def rules_table(self) -> pa.Table:
        rows = [rule._asdict() | {"conditions": " and ".join(rule.conditions)} for rule in self.rules()]
        return pa.Table.from_pylist(rows)

    def plot(self, path: PathLike | None = None, picture: str = "tree") -> Any:
        """Draw the "tree", the "strengths" or the "derivatives". Returns the matplotlib figure."""
        from ...plots.tree import PICTURES

        return PICTURES[check_choice(picture, "The picture", list(PICTURES))](self._learned(), path)

    def _content(self) -> dict[str, Any]:
        return {"options": self.get_params()} | saving.to_content(self._learned())

    @classmethod
    def _upgraded(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        return saving.from_format_1(content)

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        model = cls(**content["options"])
        model._fitted, model.unseen = saving.from_content(content), check_unseen_rule(model.unseen)
        model.rules()
        model._scorer()
        return model


def _recipe(options: dict[str, Any]) -> Recipe:
    hidden = [options["hidden"]] if np.isscalar(options["hidden"]) else list(options["hidden"])
    return Recipe(
        tuple(check_count(units, "Each of hidden", 1, 4096) for units in hidden or [0]),
        check_amount(options["weight_penalty"], "weight_penalty"),
        check_amount(options["derivative_penalty"], "derivative_penalty"),
        check_share(options["learning_rate"], "learning_rate", 100),
        check_count(options["max_steps"], "max_steps", 1, 10**9),
        options["method"] != "original",
    )
