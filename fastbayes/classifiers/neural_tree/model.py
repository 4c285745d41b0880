"""The neural decision tree as a classifier."""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Self, get_args

import numpy as np
import pyarrow as pa
lazy from matplotlib.figure import Figure

from ...arguments import check_choice
from ...atomic_write import PathLike
from ...base.classifier import Classifier
from ...base.model_files import Content
from ...base.predictor import Reliance
from ...base.scikit_learn import accepts_x
from ...base.scoring_pass import UnseenRule, check_unseen_rule
from ...features.kinds import ColumnKeys, DiscreteKinds
from ...features.schema import Schema
from ...features.targets import require_target
from ...statistics.information import information_in
from ...tables.types import ColumnLike, TableLike
from .coding import ValueCodes
from .derivatives import Derivatives
from .feed_forward import FeedForward
from .fitting import fit_tree
from .options import TreeMethod, check_options
from .parameters import FittedTree, attribute_states
from .pictures import TreePicture, draw_picture
from .rules import Rule, read_rules
from .saving import tree_content, tree_from, tree_from_format_1
from .scorer import TreeScorer


class NeuralTreeClassifier(Classifier):
    """Trains neural networks, and grows a decision tree by how strongly each attribute decides their output.

    Parameters
    ----------
    method : {"default", "original"}
        "original" is the algorithm as Xu and Zhang published it.
    seed : int or None
        For the networks' first weights and the order of the rows. With None, each fit differs.
    ignore : list of str or int, optional
        Columns to leave out, by name or position.
    kinds : dict, optional
        For single columns: "categorical"; "quantile", "uniform" or "bins" for how a number's possible thresholds are
        chosen, or a list of them; or "number" or "date" to read the column as such.
    hidden : int or list of int
        The units in each hidden layer.
    networks : int, optional
        How many networks are averaged. By default it is 5, or 1 for the original method.
    weight_penalty : float
        The first constraint, on the sum of the absolute weights.
    derivative_penalty : float, optional
        The second constraint, on the squared distance of each derivative from a straight line. By default it is
        0.005, or 0.05 for the original method.
    learning_rate : float
        The size of Adam's steps.
    max_steps : int
        Training stops here, unless the order of the attributes' strengths has settled sooner.
    accuracy : float
        A node whose commonest class has this share of its rows is a leaf.
    max_depth : int
        The most splits on the way to a leaf.
    max_leaves : int, optional
        The most leaves, and so rules. The tree has that many if the data support them. By default, it keeps the
        splits that the data support and that add enough to be worth reading.
    min_rows : int, optional
        At least two branches of a split have this many rows. By default it is 2, or 1 for the original method.
    prune : bool, optional
        Whether to remove the splits that the data do not support. By default it is on, but off for the original
        method, where it is C4.5's pessimistic pruning.
    codes : dict, optional
        For the original method, in place of the order of first appearance: for single columns, their values in
        order, or ``{value: code}`` with codes from 0 to 1.
    unseen : {"warn", "ignore", "error"}
        A value not met in training is treated as missing, with a warning or without; or it is refused.

    Examples
    --------
    >>> import fastbayes as fb
    >>> switches = {"a": [0, 0, 1, 1] * 25, "b": [0, 1, 0, 1] * 25, "lamp": ["off", "on", "on", "off"] * 25}
    >>> model = fb.NeuralTreeClassifier().fit(switches, "lamp")
    >>> model.predict({"a": [0, 1], "b": [1, 1]}).tolist()
    ['on', 'off']
    """

    _fitted: FittedTree | None = None

    def __init__(
        self,
        method: TreeMethod = "default",
        seed: int | None = 0,
        ignore: ColumnKeys | None = None,
        kinds: DiscreteKinds | None = None,
        *,
        hidden: int | Sequence[int] = (16,),
        networks: int | None = None,
        weight_penalty: float = 0.005,
        derivative_penalty: float | None = None,
        learning_rate: float = 0.03,
        max_steps: int = 1500,
        accuracy: float = 1.0,
        max_depth: int = 30,
        max_leaves: int | None = None,
        min_rows: int | None = None,
        prune: bool | None = None,
        codes: Mapping[str, ValueCodes] | None = None,
        unseen: UnseenRule = "warn",
    ) -> None:
        self.method = method
        self.seed = seed
        self.ignore = ignore
        self.kinds = kinds
        self.hidden = hidden
        self.networks = networks
        self.weight_penalty = weight_penalty
        self.derivative_penalty = derivative_penalty
        self.learning_rate = learning_rate
        self.max_steps = max_steps
        self.accuracy = accuracy
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.min_rows = min_rows
        self.prune = prune
        self.codes = codes
        self.unseen = unseen

    @accepts_x
    def fit(self, data: TableLike, y: ColumnLike, sample_weight: ColumnLike | None = None) -> Self:
        """Learn from a table, which is held in memory at two bytes a cell.

        Parameters
        ----------
        data : table
            The rows.
        y : str or array
            Their classes, or the column that holds them.
        sample_weight : str or array, optional
            Their weights, or the column that holds them. A weight acts as that many copies of its row. Weights whose
            mean is under one are first scaled to a mean of one.

        Returns
        -------
        self

        Examples
        --------
        >>> import fastbayes as fb
        >>> days = {"sky": ["sun", "rain"], "play": ["yes", "no"], "days": [20, 10]}
        >>> fb.NeuralTreeClassifier().fit(days, "play", sample_weight="days").predict({"sky": "rain"}).tolist()
        ['no']
        """
        options = check_options(self.get_params())
        require_target(y)
        return self._adopt(fit_tree(data, y, sample_weight, options))

    def rules(self) -> list[Rule]:
        """The tree as rules, of which every row meets exactly one.

        Returns
        -------
        list of Rule
            One for each leaf.

        Examples
        --------
        >>> import fastbayes as fb
        >>> model = fb.NeuralTreeClassifier().fit({"sky": ["sun", "rain"] * 10, "play": ["yes", "no"] * 10}, "play")
        >>> print(model.rules()[0])
        if sky = rain then no (support 10, confidence 100%)
        """
        schema = self._schema()
        return read_rules(self._learned().root, attribute_states(schema), schema.classes)

    def rules_table(self) -> pa.Table:
        """The rules as a table.

        Returns
        -------
        pyarrow.Table
            A row for each rule, with its conditions joined by "and".

        Examples
        --------
        >>> import fastbayes as fb
        >>> model = fb.NeuralTreeClassifier().fit({"sky": ["sun", "rain"] * 10, "play": ["yes", "no"] * 10}, "play")
        >>> model.rules_table().column_names
        ['conditions', 'prediction', 'support', 'confidence']
        """
        rows = [rule._asdict() | {"conditions": " and ".join(rule.conditions)} for rule in self.rules()]
        return pa.Table.from_pylist(rows)

    def plot(self, path: PathLike | None = None, picture: TreePicture = "tree") -> Figure:
        """Draw the tree, or what the networks say of its attributes.

        Parameters
        ----------
        path : str or path, optional
            Where to save the picture, as .svg, .png or .pdf.
        picture : {"tree", "strengths", "derivatives"}
            The tree, down to about 40 leaves; `strengths_`; or `derivatives_`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import fastbayes as fb
        >>> model = fb.NeuralTreeClassifier().fit({"sky": ["sun", "rain"] * 10, "play": ["yes", "no"] * 10}, "play")
        >>> figure = model.plot("tree.svg")
        """
        picture = check_choice(picture, "The picture", get_args(TreePicture))
        return draw_picture(self._learned(), picture, path)

    @property
    def strengths_(self) -> dict[str, float]:
        """How strongly each attribute decides the networks' output, with the strongest first.

        It is the mean change in a probability when the attribute takes another row's value. In the original method
        it is the mean absolute derivative.
        """
        return self._learned().ranked_strengths()

    @property
    def derivatives_(self) -> dict[str, Derivatives]:
        """How each attribute's derivative varies, without the constraints and with them."""
        return dict(zip(self._schema().features, copy.deepcopy(self._learned().derivatives)))

    @property
    def networks_(self) -> list[FeedForward]:
        """The trained networks."""
        return [FeedForward(*layers) for layers in self._learned().networks]

    @property
    def steps_(self) -> int:
        """How many steps the networks were trained for."""
        return self._learned().steps

    def _reliance(self) -> Reliance:
        """What the splits on each attribute gained in log-likelihood."""
        fitted = self._learned()
        names = list(fitted.schema.features)
        gains: Reliance = defaultdict(float)
        for node in fitted.root.walk():
            if node.split is not None:
                branches = np.array([child.counts for child in node.children])
                gains[(names[node.split.attribute],)] += node.counts.sum() * information_in(branches)
        return gains

    def _adopt(self, fitted: FittedTree) -> Self:
        self._cached_scorer = TreeScorer(fitted.schema, fitted.root)
        self._fitted = fitted
        return self

    def _learned(self) -> FittedTree:
        if self._fitted is None:
            raise self._refuse_unfitted()
        return self._fitted

    def _schema(self) -> Schema:
        return self._learned().schema

    def _make_scorer(self) -> TreeScorer:
        return TreeScorer(self._schema(), self._learned().root)

    def _content(self) -> Content:
        return {"options": self.get_params()} | tree_content(self._learned())

    @classmethod
    def _from_content(cls, content: Content) -> Self:
        model = cls(**content["options"])
        check_unseen_rule(model.unseen)
        return model._adopt(tree_from(content))

    @classmethod
    def _upgraded(cls, content: Content, version: int) -> Content:
        return tree_from_format_1(content)
