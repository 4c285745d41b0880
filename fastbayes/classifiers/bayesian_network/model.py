"""A classifier that learns a network."""

from typing import Any, Self

from ...arguments import check_choice, check_count
from ...base.classifier import Classifier
from ...base.estimator import Training
from ...base.model_files import require
from ...base.scoring_pass import check_unseen_rule
from ...errors import InputError, quote
from ...network.graph import DAG
from ...network.learning.parameters import as_graph, fit_tables, read_settings
from ...network.learning.source import Source
from ...network.learning.structure.rules import make_rules
from ...network.learning.structure.scores import SCORES
from ...network.learning.structure.search import Searcher, check_width, in_standard_order
from ...network.learning.tabulating import Tabulator
from ...network.methods import Method
from ...network.model import Network
from ...network.scorer import NetworkScorer
from ...network.validation import MOST_PARENTS
from ...randomness import generator_for

STRUCTURES = ("tan", "learned")
_EM_STEPS, _EM_TOLERANCE = 30, 1e-4


class NetworkClassifier(Classifier):
    """Predicts a class from attributes that depend on each other.

    structure: "tan", a tree over the attributes beside the class's edges; "learned", a score search that starts from
        that; or your own DAG, dict of parents or Network, which names the target's column.
    alpha: the count added to every cell of every table.
    ignore, kinds, bins: columns to leave out, and how numbers become states: by default, as in naive Bayes.
    criterion, max_parents, seed: for the score search. unseen: as in naive Bayes.
    """

    _network: Network | None = None
    _made: NetworkScorer | None = None

    def __init__(
        self,
        structure: Any = "tan",
        alpha: float = 1.0,
        ignore: Any = None,
        kinds: Any = None,
        *,
        bins: int = 5,
        criterion: str = "bic",
        max_parents: int = 4,
        seed: int = 0,
        unseen: str = "warn",
    ) -> None:
        self.structure = structure
        self.alpha = alpha
        self.ignore = ignore
        self.kinds = kinds
        self.bins = bins
        self.criterion = criterion
        self.max_parents = max_parents
        self.seed = seed
        self.unseen = unseen

    def fit(self, data: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` and `sample_weight` are names of columns, or arrays. Weights shape the tables, but not the graph."""
        check_unseen_rule(self.unseen)
        settings = read_settings(self.alpha, None, _EM_STEPS, _EM_TOLERANCE, None, self.seed)
        given = None if isinstance(self.structure, str) else as_graph(self.structure)
        if given is None:
            check_choice(self.structure, "The structure", STRUCTURES)
        elif (target := y if isinstance(y, str) else "y") not in given.parents:
            raise InputError(f"The structure has no variable {quote(target)} for the class.")
        source = Source.for_classes(
            data, None if given is None else [n for n in given.variables if n != target], y, sample_weight, self.ignore
        )
        if given is not None:
            source.target = target
        if isinstance(self.structure, Network):
            source.states = dict(self.structure._solver.definition.states_by_name)
            source.states = {name: source.states[name] for name in (*source.positions, target)}
        else:
            source.survey(self.kinds, self.bins)
        start = (
            self.structure if isinstance(self.structure, Network) else given or self._find_graph(source, settings.seed)
        )
        network = fit_tables(start, source, settings)
        self._network, self._made, self._inputs, self._class = network, None, source.inputs, source.target
        self._named, self.left_out_, self.training_ = isinstance(y, str), source.left_out, source.training()
        self._scorer()
        return self

    def _find_graph(self, source: Source, seed: int) -> DAG:
        names, most = list(source.states), check_count(self.max_parents, "max_parents", 2, MOST_PARENTS)
        check_width(len(names))
        edges = [(names[-1], name) for name in names[:-1]] if self.structure == "tan" else []
        rules, criterion = (
            make_rules(names, edges, (), (), most),
            check_choice(self.criterion, "The criterion", list(SCORES)),
        )
        searcher, codes, last = (
            Searcher(source.states, rules, score=criterion, max_parents=most),
            source.load(),
            len(names) - 1,
        )
        tree = searcher.tree(Tabulator(codes, list(map(len, source.states.values()))), last, [last])
        parents = [*((*own, last) for own in tree), ()]
        if self.structure == "tan":
            return searcher.describe(parents, None)
        return searcher.describe(
            *searcher.run(codes if codes.all() else in_standard_order(codes), generator_for(seed), parents)
        )

    @property
    def network_(self) -> Network:
        if self._network is None:
            raise self._refuse_unfitted()
        return self._network

    def _scorer(self) -> NetworkScorer:
        if self._made is None or self._made.limit != self.network_.memory_limit:
            solver = self.network_._solver
            self._made = NetworkScorer(
                solver, solver.definition.number(self._class), Method(), self.network_.memory_limit
            )
            self._made.require(self._inputs, self._named)
        return self._made

    def _content(self) -> dict[str, Any]:
        structure = self.structure if isinstance(self.structure, str) else as_graph(self.structure).parents
        fitted = {
            "network": self.network_._content(),
            "inputs": self._inputs,
            "class": self._class,
            "named": self._named,
        }
        return fitted | {
            "options": self.get_params() | {"structure": structure},
            "left_out": self.left_out_,
            "training": self.training_,
        }

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        model = cls(**content["options"])
        model._network, model._inputs = Network._from_content(content["network"]), list(map(str, content["inputs"]))
        model._class, model._named = content["class"], bool(content["named"])
        model.left_out_, model.training_ = dict(content["left_out"]), Training(*content["training"])
        require(check_unseen_rule(model.unseen) and len(model._scorer().classes), "the target")
        return model
