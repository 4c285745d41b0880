"""The belief network."""

import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ..arguments import as_list
from ..atomic_write import PathLike
from ..base.model_files import Saveable, write_model_file
from ..errors import FastBayesWarning, InputError, quote
from ..tables.sinks import sink_format, write_batches
from . import formats, rows, saving
from .answer import Answer, Explanation
from .definition import Definition
from .evidence import read_evidence
from .graph import DAG, Names
from .inference import queries
from .methods import EXACT, Method, Solver
from .sampling.rows import SampledRows
from .training import NetworkTraining

if TYPE_CHECKING:
    from .classifier import FixedNetworkClassifier

Given = Mapping[str, Any] | None


class Network(Saveable):
    """Discrete variables, a DAG, and a table of probabilities for each variable. It never changes.

    states: each variable's states, in order.
    parents: each variable's parents, as a dict or a DAG. Roots may be left out.
    tables: arrays whose axes are the parents in order, then the variable.

    Evidence is a dict by variable: of a state, a set of states, or {state: likelihood}.
    """

    training_: NetworkTraining | None = None  # if it was learned from data
    _memory_limit = 2.0**31

    def __init__(
        self,
        states: Mapping[str, Any],
        parents: Mapping[str, Names] | DAG | None = None,
        tables: Mapping[str, Any] | None = None,
    ) -> None:
        self._solver = Solver(Definition(states, {} if parents is None else parents, {} if tables is None else tables))

    @classmethod
    def _from_definition(cls, definition: Definition) -> "Network":
        network = object.__new__(cls)
        network._solver = Solver(definition)
        return network

    @property
    def memory_limit(self) -> float:
        """The bytes that one exact query, on one thread, or a table of samples may take. It can be set."""
        return self._memory_limit

    @memory_limit.setter
    def memory_limit(self, limit: float) -> None:
        if not isinstance(limit, Real) or not 1 <= float(limit) <= 2**60:
            raise InputError(f"The memory limit must be a number of bytes, not {quote(limit)}.")
        self._memory_limit = float(limit)

    @property
    def graph(self) -> DAG:
        return self._solver.definition.graph

    @property
    def variables(self) -> list[str]:
        return list(self.graph.variables)

    @cached_property
    def states(self) -> Mapping[str, list[Any]]:
        return MappingProxyType(
            {name: list(own.values) for name, own in self._solver.definition.states_by_name.items()}
        )

    @cached_property
    def parents(self) -> Mapping[str, list[str]]:
        return MappingProxyType({name: list(own) for name, own in self.graph.parents.items()})

    @cached_property
    def tables(self) -> Mapping[str, Floats]:
        definition = self._solver.definition
        return MappingProxyType({definition.names[at]: definition.tables[at] for at in definition.listed})

    @property
    def cuts(self) -> Mapping[str, Floats]:
        """The cut points of each variable whose states are bins of a number."""
        return MappingProxyType(self._solver.definition.cuts)

    def __repr__(self) -> str:
        return f"<Network of {len(self.graph.variables):,} variables and {len(self.graph.edges):,} edges>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("states", "parents", "tables")}

    def _changed(self, states: Mapping[str, Any], parents: Mapping[str, Any], tables: Mapping[str, Any]) -> "Network":
        undecided = [edge for edge in self.graph.undecided if edge[1] not in parents]
        graph = DAG({**self.parents, **parents}, undecided)
        network = Network({**self._solver.definition.states_by_name, **states}, graph, {**self.tables, **tables})
        network._memory_limit = self._memory_limit
        return network

    def with_variable(self, name: str, states: Sequence[Any], table: Any, parents: Names = ()) -> "Network":
        """A new network, with one more variable. `with_table` then makes it a parent of others."""
        if name in self.graph.parents:
            raise InputError(f"The network already has a variable {quote(name)}. with_table changes its table.")
        return self._changed({name: states}, {name: parents}, {name: table})

    def with_table(self, name: str, table: Any, parents: Names | None = None) -> "Network":
        """A new network, in which a variable has another table, and perhaps other parents."""
        name = self._solver.definition.names[self._solver.definition.number(name)]
        return self._changed({}, {} if parents is None else {name: as_list(parents)}, {name: table})

    def do(self, interventions: Mapping[str, Any]) -> "Network":
        """A new network, in which these variables are cut from their parents and set to these states."""
        definition = self._solver.definition
        forced = read_evidence(definition, interventions)
        for variable in forced.likelihoods:
            raise InputError(f"An intervention sets {quote(definition.names[variable])} to one state.")
        tables = {definition.names[v]: 1.0 * (np.arange(definition.sizes[v]) == at) for v, at in forced.states.items()}
        if doubtful := [" -> ".join(edge) for edge in self.graph.undecided if not tables.keys().isdisjoint(edge)]:
            message = (
                "This intervention's effects rest on edges whose direction the data could not tell: "
                f"{', '.join(doubtful)}. "
                "Settle them with required edges or tiers."
            )
            warnings.warn(message, FastBayesWarning, stacklevel=2)
        return self._changed({}, dict.fromkeys(tables, ()), tables)

    def update(
        self,
        data: Any,
        sample_weight: Any = None,
        *,
        worth: float | None = None,
        max_iter: int = 100,
        tol: float = 1e-6,
    ) -> "Network":
        """A new network, which has learned from these rows as well.

        worth: how many rows the present tables count as. It is needed unless the network was learned from data.
        """
        from .learning.updating import update_network

        return update_network(self, data, sample_weight, worth, max_iter, tol)

    def merge(self, other: "Network") -> "Network":
        """A new network, from the summed counts of two that were learned on one graph. It takes this one's prior."""
        from .learning.updating import merge_networks

        return merge_networks(self, other)

    def query(
        self,
        targets: Names,
        evidence: Given = None,
        method: str = EXACT,
        *,
        samples: int | None = None,
        tolerance: float | None = None,
        seed: int | None = None,
        burn_in: int | None = None,
    ) -> Answer:
        """The distribution of a variable, or the joint of a list of them, given the evidence.

        method: "variable_elimination" or "enumeration", which are exact; or "rejection",
            "likelihood_weighting" or "gibbs", which draw 100,000 samples unless told otherwise.
        tolerance: in place of `samples`, draw until every 95% interval reaches no further than this either way.
        burn_in: the sweeps that each Gibbs chain makes before it counts.
        """
        solver, how = self._solver, Method(method, samples, tolerance, seed, burn_in).checked()
        numbers, given = solver.definition.numbers_of(targets), read_evidence(solver.definition, evidence)
        return solver.answer(numbers, True, given, how, self._memory_limit)[0]

    def marginals(
        self, evidence: Given = None, method: str = EXACT, *, variables: Names | None = None, **sampling: Any
    ) -> dict[str, Answer]:
        """Each variable's distribution given the evidence. The methods and their options are those of `query`."""
        definition, how = self._solver.definition, Method(method, **sampling).checked()
        targets = tuple(definition.listed) if variables is None else definition.numbers_of(variables)
        answers = self._solver.answer(targets, False, read_evidence(definition, evidence), how, self._memory_limit)
        return dict(zip(map(definition.names.__getitem__, targets), answers))

    def log_probability(self, evidence: Given) -> float:
        """The natural logarithm of the probability of the evidence."""
        given = read_evidence(self._solver.definition, evidence)
        return queries.log_probability(self._solver.engine, given, self._memory_limit)

    def probability(self, evidence: Given) -> float:
        return math.exp(self.log_probability(evidence))

    def most_probable(self, evidence: Given = None) -> Explanation:
        """The likeliest states of all variables together, given the evidence."""
        definition = self._solver.definition
        states, log = queries.most_probable(
            self._solver.engine, read_evidence(definition, evidence), self._memory_limit
        )
        explanation = Explanation(
            {definition.names[v]: definition.states[v].values[states[v]] for v in definition.listed}
        )
        explanation.log_probability = log
        return explanation

    def plan(self, targets: Names | None = None, evidence: Given = None) -> queries.Plan:
        """What `query` or, without targets, `marginals` would do, and what it would cost. Nothing is run."""
        definition = self._solver.definition
        numbers = None if targets is None else definition.numbers_of(targets)
        return queries.plan(self._solver.engine, numbers, read_evidence(definition, evidence), self._memory_limit)

    def posteriors(
        self,
        data: Any,
        targets: Names | None = None,
        method: str = EXACT,
        *,
        samples: int | None = None,
        tolerance: float | None = None,
        seed: int | None = None,
    ) -> rows.Posteriors:
        """For each target, an array of rows x states, given each row's own cells. An impossible row gets NaN.

        With the method "likelihood_weighting", `samples` (10,240 by default) or `tolerance` holds for each row.
        """
        definition = self._solver.definition
        numbers = tuple(definition.listed) if targets is None else definition.numbers_of(targets)
        return rows.posteriors(
            self._solver, data, numbers, Method(method, samples, tolerance, seed), self._memory_limit
        )

    def log_likelihood(self, data: Any) -> Floats:
        """The log-probability of each row's cells: minus infinity for an impossible row."""
        return rows.log_likelihood(self._solver, data, self._memory_limit)

    def impute(self, data: Any) -> pa.Table:
        """The table with each row's gaps, and any absent variables, set to their jointly most probable states."""
        return rows.impute(self._solver, data, self._memory_limit)

    def classifier(self, target: str, method: str = EXACT, **options: Any) -> "FixedNetworkClassifier":
        """A fitted model that predicts one variable. The options are `samples`, `tolerance`, `seed` and `unseen`."""
        from .classifier import FixedNetworkClassifier

        return FixedNetworkClassifier(self, target, method, **options)

    def _rows(self, n: int, evidence: Given, seed: int | None) -> SampledRows:
        return SampledRows(self._solver.sampler, n, read_evidence(self._solver.definition, evidence), seed)

    def sample(self, n: int, evidence: Given = None, *, seed: int | None = None) -> pa.Table:
        """Independent rows, given the evidence, with a dictionary-encoded column for each variable."""
        return self._rows(n, evidence, seed).table(self._memory_limit)

    def sample_batches(self, n: int, evidence: Given = None, *, seed: int | None = None) -> pa.RecordBatchReader:
        """The rows of `sample`, drawn as they are read."""
        drawn = self._rows(n, evidence, seed)
        return pa.RecordBatchReader.from_batches(drawn.schema, drawn.batches())

    def sample_file(
        self, n: int, output: PathLike, evidence: Given = None, *, seed: int | None = None, raw: bool = False
    ) -> None:
        """Stream the rows of `sample` to a file, in any format that `score_file` writes."""
        sink_format(output)
        write_batches(self._rows(n, evidence, seed).batches(), output, raw)

    def plot(self, path: PathLike | None = None, evidence: Given = None, method: str = EXACT, **sampling: Any) -> Any:
        """Draw the graph, with each variable's probabilities as bars. Returns the matplotlib figure."""
        from ..plots.network import draw_network

        return draw_network(self, path, evidence, method, sampling)

    def _repr_svg_(self) -> str | None:
        from ..plots.network import for_notebook

        return for_notebook(self)

    def save(self, path: PathLike) -> None:
        """Write the format that the extension names: .fbm, or .bif, .xmlbif, .net, .xdsl or .uai, perhaps with .gz."""
        formats.check_writable_format(path)
        if formats.is_network_file(path):
            formats.write_network(self._solver.definition, path)
        else:
            write_model_file(path, "Network", self._content())

    def _content(self) -> dict[str, Any]:
        return saving.to_content(self._solver.definition, self.training_)

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> "Network":
        definition, training = saving.from_content(content)
        network = cls._from_definition(definition)
        network.training_ = training
        return network


def solver_of(network: Network) -> Solver:
    return network._solver


def definition_of(network: Network) -> Definition:
    return network._solver.definition


def network_from(definition: Definition, training: NetworkTraining | None = None) -> Network:
    network = Network._from_definition(definition)
    network.training_ = training
    return network


def network_content(network: Network) -> dict[str, Any]:
    """What a model file holds of a network."""
    return network._content()


def network_from_content(content: dict[str, Any]) -> Network:
    return Network._from_content(content)


def sampled_rows(network: Network, n: int, evidence: Given, seed: int | None) -> SampledRows:
    """The rows of `Network.sample`, not yet drawn."""
    return network._rows(n, evidence, seed)
