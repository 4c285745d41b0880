"""A classifier that predicts one variable of a network."""

from typing import Any, Self

from ..base.classifier import Classifier
from ..base.scoring_pass import check_unseen_rule
from ..features.schema import Schema
from .methods import EXACT, Method
from .model import Network
from .scorer import AnyColumnsScorer, NetworkScorer, schema_for


class FixedNetworkClassifier(Classifier):
    """What `Network.classifier` gives. It needs no fit."""

    _cached_scorer: NetworkScorer | None = None
    _settings: dict[str, Any]

    def __init__(
        self,
        network: Network,
        target: str,
        method: str = EXACT,
        samples: int | None = None,
        tolerance: float | None = None,
        seed: int = 0,
        unseen: str = "warn",
    ) -> None:
        self.network, self.target, self.unseen = network, target, check_unseen_rule(unseen)
        self.method, self.samples, self.tolerance, self.seed = method, samples, tolerance, seed
        self._scorer()

    @property
    def network_(self) -> Network:
        return self.network

    def _scorer(self) -> NetworkScorer:
        settings = self.get_params() | {"memory_limit": self.network.memory_limit}
        if self._cached_scorer is None or self._settings != settings:
            solver = self.network._solver
            target = solver.definition.number(self.target)
            method = Method(self.method, self.samples, self.tolerance, self.seed)
            schema = schema_for(solver.definition, target)
            self._cached_scorer = AnyColumnsScorer(solver, target, schema, method, self.network.memory_limit)
            self._settings = settings
        return self._cached_scorer

    def _schema(self) -> Schema:
        return self._scorer().schema

    def _content(self) -> dict[str, Any]:
        return self.get_params() | {"network": self.network._content()}

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        return cls(Network._from_content(content.pop("network")), **content)
