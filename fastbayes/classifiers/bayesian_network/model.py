"""A classifier that learns a network."""

from typing import Any, Self

from ...arguments import check_choice, check_count
from ...base.classifier import Classifier
from ...base.contents import schema_content, schema_from
from ...base.model_files import require
from ...base.scikit_learn import accepts_x
from ...base.scoring_pass import check_unseen_rule
from ...errors import InputError, quote
from ...features.discrete import CodedTable, class_variable, discrete_options, discretise
from ...features.kinds import CATEGORICAL
from ...features.schema import Feature, Schema, Training
from ...features.targets import require_target
from ...network.fitting import fit_tables
from ...network.graph import DAG, as_graph
from ...network.learning.parameters import read_settings
from ...network.learning.structure.rules import make_rules
from ...network.learning.structure.scores import SCORES
from ...network.learning.structure.search import Searcher, check_width, in_standard_order
from ...network.learning.tabulating import Tabulator
from ...network.methods import Method
from ...network.model import Network, definition_of, network_content, network_from_content, solver_of
from ...network.scorer import NetworkScorer
from ...network.validation import MOST_PARENTS
from ...randomness import generator_for
from ...tables.matching import Matcher
from ...tables.states import Bins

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
    _cached_scorer: NetworkScorer | None = None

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

    @accepts_x
    def fit(self, data: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` and `sample_weight` are names of columns, or arrays. Weights shape the tables, but not the graph."""
        check_unseen_rule(self.unseen)
        settings = read_settings(self.alpha, None, _EM_STEPS, _EM_TOLERANCE, None, self.seed)
        given = None if isinstance(self.structure, str) else as_graph(self.structure)
        if given is None:
            check_choice(self.structure, "The structure", STRUCTURES)
        elif (target := y if isinstance(y, str) else "y") not in given.parents:
            raise InputError(f"The structure has no variable {quote(target)} for the class.")
        require_target(y)
        columns = None if given is None else [name for name in given.variables if name != target]
        known = definition_of(self.structure).states_by_name if isinstance(self.structure, Network) else {}
        kinds = {name: CATEGORICAL for name, own in known.items() if not isinstance(own, Bins)} or self.kinds
        schema, source = discretise(data, discrete_options(kinds, self.bins, self.ignore, columns), y, sample_weight)
        if given is not None:
            states = {
                name: known.get(name, own) for name, own in zip([*schema.features, target], source.states.values())
            }
            source = CodedTable(source.targets, states, source.positions, source.weight_scale)
        if known:
            features = {
                name: Feature.of_states(known[name])._replace(range=own.range) for name, own in schema.features.items()
            }
            schema = schema._replace(features=features, classes=known[target])
        start = (
            self.structure if isinstance(self.structure, Network) else given or self._find_graph(source, settings.seed)
        )
        network = fit_tables(start, source, settings)
        self._network, self._cached_scorer, self._fitted_schema = network, None, schema
        self._class = class_variable(schema) if given is None else target
        return self

    def _find_graph(self, source: CodedTable, seed: int) -> DAG:
        names, most = list(source.states), check_count(self.max_parents, "max_parents", 2, MOST_PARENTS)
        check_width(len(names))
        edges = [(names[-1], name) for name in names[:-1]] if self.structure == "tan" else []
        rules, criterion = (
            make_rules(names, edges, (), (), most),
            check_choice(self.criterion, "The criterion", list(SCORES)),
        )
        searcher, codes, last = (
            Searcher(source.states, rules, score=criterion, max_parents=most),
            source.load().codes,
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

    def _schema(self) -> Schema:
        if self._network is None:
            raise self._refuse_unfitted()
        return self._fitted_schema

    def _scorer(self) -> NetworkScorer:
        limit = self.network_.memory_limit
        if self._cached_scorer is None or self._cached_scorer.limit != limit:
            solver = solver_of(self.network_)
            target = solver.definition.number(self._class)
            self._cached_scorer = NetworkScorer(solver, target, self._schema(), Method(), limit)
        return self._cached_scorer

    def _content(self) -> dict[str, Any]:
        structure = self.structure if isinstance(self.structure, str) else as_graph(self.structure).parents
        return {
            "options": self.get_params() | {"structure": structure},
            "network": network_content(self.network_),
            "class": self._class,
            "schema": schema_content(self._schema()),
        }

    @classmethod
    def _upgraded(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        states = dict(definition_of(network_from_content(content["network"])).states_by_name)
        classes = states.pop(content["class"])
        inputs, matcher = list(content["inputs"]), Matcher(content["inputs"])
        for name in states:
            inputs[matcher.find(name)] = name  # type: ignore[index]
        features = {name: Feature.of_states(own) for name, own in states.items()}
        target = content["class"] if content["named"] else None
        schema = Schema(inputs, target, classes, features, content["left_out"], Training(*content["training"]))
        return content | {"schema": schema_content(schema)}

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        model = cls(**content["options"])
        model._network, model._class = network_from_content(content["network"]), content["class"]
        schema, states = schema_from(content["schema"]), definition_of(model._network).states_by_name
        features = {name: own._replace(states=states[name]) for name, own in schema.features.items()}
        model._fitted_schema = schema._replace(features=features, classes=states[model._class])
        require(check_unseen_rule(model.unseen) and model._class not in features, "the target")
        model._scorer()
        return model
