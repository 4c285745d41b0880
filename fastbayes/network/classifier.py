"""A classifier that predicts one variable of a network."""

from typing import Any, Self

from ..base.classifier import Classifier
from ..base.scoring_pass import check_unseen_rule
from .methods import EXACT, Method
from .model import Network
from .scorer import NetworkScorer


class FixedNetworkClassifier(Classifier):
    """What `Network.classifier` gives. It needs no fit."""

    _made: tuple[dict[str, Any], NetworkScorer] | None = None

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
        settings = vars(self) | {"_made": self.network.memory_limit}
        if self._made is None or self._made[0] != settings:
            solver, method = self.network._solver, Method(self.method, self.samples, self.tolerance, self.seed)
            self._made = (
                settings,
                NetworkScorer(solver, solver.definition.number(self.target), method, self.network.memory_limit),
            )
        return self._made[1]

    def _content(self) -> dict[str, Any]:
        return self.get_params() | {"network": self.network._content()}

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        return cls(Network._from_content(content.pop("network")), **content)
