"""The belief network."""

import math
import warnings
from collections.abc import Mapping
from functools import cached_property
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
lazy from matplotlib.figure import Figure

from fastbayes_kernels.arrays import Floats

from ..arguments import as_list
from ..atomic_write import PathLike
from ..base.model_files import Content, Saveable, write_model_file
from ..base.scoring_pass import UnseenRule
from ..errors import FastBayesError, FastBayesWarning, InputError, quote
from ..plots.figures import as_svg
from ..tables.sinks import sink_format, write_batches
from ..tables.types import ColumnLike, TableLike
from . import formats, imputing, rows, saving
from .answer import Answer, Explanation
from .definition import Definition
from .distributions.distribution import Distribution
from .evidence import EvidenceLike, read_evidence
from .graph import DAG, ListsByName, Names
from .inference import queries
from .methods import DEFAULT_MEMORY_LIMIT, EXACT, Method, MethodName, Solver, TableMethodName
from .sampling.rows import SampledRows
from .training import NetworkTraining, read_only
from .validation import StatesLike
lazy from ..plots.network import NetworkPicture, check_drawable, draw_network
lazy from .classifier import FixedNetworkClassifier
lazy from .learning.parameters import Learned, Start
lazy from .learning.updating import add_rows, merge_counts

_MOST_MEMORY = 2**60
_MOST_VARIABLES_IN_NOTEBOOK = 100


class Network(Saveable):
    """Discrete variables, a DAG, and a table of probabilities for each variable.

    It never changes: a method that alters it returns a new one. Evidence is a dict that gives some variables a
    state, a set of states, or a dict of each state's likelihood. None and NaN mean that a variable is not observed.

    Parameters
    ----------
    states : dict
        Each variable's states, in order.
    parents : dict or DAG, optional
        Each variable's parents. Roots may be left out.
    tables : dict
        For each variable, an array whose axes are the parents in order, and then the variable.

    Examples
    --------
    >>> import fastbayes as fb
    >>> net = fb.Network(
    ...     states={"rain": ["no", "yes"], "grass": ["dry", "wet"]},
    ...     parents={"grass": ["rain"]},
    ...     tables={"rain": [0.8, 0.2], "grass": [[0.9, 0.1], [0.1, 0.9]]},
    ... )
    >>> round(net.query("rain", {"grass": "wet"})["yes"], 3)
    0.692
    """

    _training: NetworkTraining | None = None
    _memory_limit = DEFAULT_MEMORY_LIMIT

    def __init__(
        self,
        states: Mapping[str, StatesLike],
        parents: Mapping[str, Names] | DAG | None = None,
        tables: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        definition = Definition(states, {} if parents is None else parents, {} if tables is None else tables)
        self._solver = Solver(definition)

    @property
    def _definition(self) -> Definition:
        return self._solver.definition

    @property
    def memory_limit(self) -> float:
        """The bytes that one exact query, on one thread, or a table of samples may take. It can be set."""
        return self._memory_limit

    @memory_limit.setter
    def memory_limit(self, limit: float) -> None:
        if not isinstance(limit, Real) or not 1 <= float(limit) <= _MOST_MEMORY:
            raise InputError(f"The memory limit must be a number of bytes, not {quote(limit)}.")
        self._memory_limit = float(limit)

    @property
    def graph(self) -> DAG:
        """The variables and the edges."""
        return self._definition.graph

    @property
    def variables(self) -> list[str]:
        """The variables, in the order in which they were given."""
        return self.graph.variables

    @property
    def parents(self) -> Mapping[str, list[str]]:
        """Each variable's parents, in the order of its table's axes."""
        return self.graph.parents

    @property
    def states(self) -> Mapping[str, list[Any]]:
        """Each variable's states."""
        return ListsByName(self._values)

    @cached_property
    def _values(self) -> dict[str, list[Any]]:
        return {name: list(states.values) for name, states in self._definition.states_by_name.items()}

    @property
    def tables(self) -> Mapping[str, Floats]:
        """Each variable's probabilities, as a read-only array whose axes are the parents and then the variable."""
        return MappingProxyType(self._definition.tables_by_name)

    @property
    def cuts(self) -> Mapping[str, Floats]:
        """The cut points of each variable whose states are bins of a number."""
        return MappingProxyType(self._definition.cuts)

    @property
    def training_(self) -> NetworkTraining | None:
        """What it was learned from, or None if it was not learned from data."""
        return None if self._training is None else read_only(self._training)

    def __repr__(self) -> str:
        return f"<Network of {len(self.variables):,} variables and {len(self.graph.edges):,} edges>"

    def _changed(
        self, states: Mapping[str, StatesLike], parents: Mapping[str, Names], tables: Mapping[str, ArrayLike]
    ) -> Network:
        """A network that has these states, parents and tables, and otherwise this one's."""
        undecided = [(parent, child) for parent, child in self.graph.undecided if child not in parents]
        graph = DAG({**self.parents, **parents}, undecided)
        distributions: dict[str, ArrayLike | Distribution] = {**self._definition.distributions, **tables}
        definition = Definition({**self._definition.states_by_name, **states}, graph, distributions)
        return network_from(definition, None, self._memory_limit)

    def with_variable(self, name: str, states: StatesLike, table: ArrayLike, parents: Names = ()) -> Network:
        """A new network, with one more variable. `with_table` then makes it a parent of others.

        Parameters
        ----------
        name : str
            The new variable.
        states : list
            Its states.
        table : array
            Its probabilities, with an axis for each parent and then for itself.
        parents : str or list of str
            Among the present variables.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]})
        >>> net.with_variable("grass", ["dry", "wet"], [[0.9, 0.1], [0.1, 0.9]], parents="rain")
        <Network of 2 variables and 1 edges>
        """
        if name in self.parents:
            raise InputError(f"The network already has a variable {quote(name)}. with_table changes its table.")
        return self._changed({name: states}, {name: parents}, {name: table})

    def with_table(self, name: str, table: ArrayLike, parents: Names | None = None) -> Network:
        """A new network, in which a variable has another table, and perhaps other parents.

        Parameters
        ----------
        name : str
            The variable.
        table : array
            Its probabilities, with an axis for each parent and then for itself.
        parents : str or list of str, optional
            By default it keeps those that it has.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]})
        >>> net.with_table("rain", [0.5, 0.5]).query("rain")["yes"]
        0.5
        """
        name = self._definition.names[self._definition.number(name)]
        new_parents = {} if parents is None else {name: as_list(parents)}
        return self._changed({}, new_parents, {name: table})

    def do(self, interventions: EvidenceLike) -> Network:
        """A new network, in which some variables are cut from their parents and set to a state.

        Parameters
        ----------
        interventions : dict
            The state of each of those variables.

        Examples
        --------
        Wetting the grass says nothing of rain:

        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> net.do({"grass": "wet"}).query("rain")["yes"]
        0.5
        """
        definition = self._definition
        forced = read_evidence(definition, interventions)
        for variable in forced.likelihoods:
            raise InputError(f"An intervention sets {quote(definition.names[variable])} to one state.")
        tables = {}
        for variable, state in forced.states.items():
            certain = np.zeros(definition.sizes[variable])
            certain[state] = 1
            tables[definition.names[variable]] = certain

        doubtful = [" -> ".join(edge) for edge in self.graph.undecided if not tables.keys().isdisjoint(edge)]
        if doubtful:
            message = (
                "This intervention's effects rest on edges whose direction the data could not tell: "
                f"{', '.join(doubtful)}. Settle them with required edges or tiers."
            )
            warnings.warn(message, FastBayesWarning, stacklevel=2)
        return self._changed({}, dict.fromkeys(tables, ()), tables)

    def update(
        self,
        data: TableLike,
        sample_weight: ColumnLike | None = None,
        *,
        worth: float | None = None,
        max_iter: int = 100,
        tol: float = 1e-6,
    ) -> Network:
        """A new network, which has learned from these rows as well.

        Parameters
        ----------
        data : table
            The rows. They may have gaps.
        sample_weight : str or array, optional
            Each row's weight, or the column that holds it.
        worth : float, optional
            How many rows the present tables count as. It is needed unless the network was learned from data.
        max_iter, tol
            When EM stops, as in `learn_parameters`.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.5, 0.5]})
        >>> net.update({"rain": ["yes", "yes"]}, worth=2).query("rain")["yes"]
        0.75
        """

        start = Start(self._definition, is_given=True, memory_limit=self._memory_limit, earlier=self._training)
        learned = add_rows(start, data, sample_weight, worth, max_iter, tol)
        return network_from(learned.definition, learned.training, self._memory_limit)

    def merge(self, other: Network) -> Network:
        """A new network, from the summed counts of two that were learned on one graph. It takes this one's prior.

        Parameters
        ----------
        other : Network
            With the same variables and edges. It may have further states.

        Examples
        --------
        >>> import fastbayes as fb
        >>> monday = fb.learn_parameters({"rain": []}, {"rain": ["no"]})
        >>> tuesday = fb.learn_parameters({"rain": []}, {"rain": ["yes"]})
        >>> monday.merge(tuesday).states["rain"]
        ['no', 'yes']
        """

        merged = merge_counts(_as_learned(self), _as_learned(other))
        return network_from(merged.definition, merged.training, self._memory_limit)

    def query(
        self,
        targets: Names,
        evidence: EvidenceLike | None = None,
        method: MethodName = EXACT,
        *,
        samples: int | None = None,
        tolerance: float | None = None,
        seed: int | None = None,
        burn_in: int | None = None,
    ) -> Answer:
        """The distribution of a variable, or the joint distribution of several, given the evidence.

        Parameters
        ----------
        targets : str or list of str
            The variables.
        evidence : dict, optional
            For each observed variable: a state, a set of states, or a dict of each state's likelihood.
        method : {"variable_elimination", "enumeration", "rejection", "likelihood_weighting", "gibbs"}
            The first two are exact. The others draw samples, and give standard errors.
        samples : int, optional
            How many to draw; 100,000 by default.
        tolerance : float, optional
            In place of `samples`, draw until no 95% interval reaches further than this either way.
        seed : int, optional
            The same seed gives the same estimate, on any number of threads.
        burn_in : int, optional
            The sweeps that each Gibbs chain makes before it counts.

        Returns
        -------
        Answer

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> net.query("rain", {"grass": "wet"})
        <P(rain) by variable_elimination: 'no': 0.333333, 'yes': 0.666667>
        """
        solver = self._solver
        how = Method(method, samples, tolerance, seed, burn_in).checked()
        numbers = solver.definition.numbers_of(targets)
        observed = read_evidence(solver.definition, evidence)
        return solver.answer(numbers, True, observed, how, self._memory_limit)[0]

    def marginals(
        self,
        evidence: EvidenceLike | None = None,
        method: MethodName = EXACT,
        *,
        variables: Names | None = None,
        samples: int | None = None,
        tolerance: float | None = None,
        seed: int | None = None,
        burn_in: int | None = None,
    ) -> dict[str, Answer]:
        """Each variable's distribution given the evidence, all from one pass.

        Parameters
        ----------
        evidence, method, samples, tolerance, seed, burn_in
            As in `query`.
        variables : list of str, optional
            Only these are wanted.

        Returns
        -------
        dict
            An `Answer` for each variable.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> net.marginals({"grass": "wet"})["grass"].to_dict()
        {'dry': 0.0, 'wet': 1.0}
        """
        definition = self._definition
        how = Method(method, samples, tolerance, seed, burn_in).checked()
        targets = self._numbers_or_all(variables)
        answers = self._solver.answer(targets, False, read_evidence(definition, evidence), how, self._memory_limit)
        return {definition.names[target]: answer for target, answer in zip(targets, answers)}

    def _numbers_or_all(self, names: Names | None) -> tuple[int, ...]:
        return tuple(self._definition.listed) if names is None else self._definition.numbers_of(names)

    def log_probability(self, evidence: EvidenceLike | None) -> float:
        """The natural logarithm of the probability of the evidence. It is right even where the probability is tiny.

        Parameters
        ----------
        evidence : dict
            As in `query`.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]})
        >>> round(net.log_probability({"rain": "yes"}), 3)
        -1.609
        """
        observed = read_evidence(self._definition, evidence)
        return queries.log_probability(self._solver.engine, observed, self._memory_limit)

    def probability(self, evidence: EvidenceLike | None) -> float:
        """The probability of the evidence.

        Parameters
        ----------
        evidence : dict
            As in `query`.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]})
        >>> round(net.probability({"rain": "yes"}), 3)
        0.2
        """
        return math.exp(self.log_probability(evidence))

    def most_probable(self, evidence: EvidenceLike | None = None) -> Explanation:
        """The likeliest states of all variables together, given the evidence.

        Parameters
        ----------
        evidence : dict, optional
            As in `query`.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> net.most_probable({"grass": "wet"})
        {'grass': 'wet', 'rain': 'yes'}
        """
        definition = self._definition
        observed = read_evidence(definition, evidence)
        states, log_probability = queries.most_probable(self._solver.engine, observed, self._memory_limit)
        explanation = Explanation()
        for variable in definition.listed:
            explanation[definition.names[variable]] = definition.states[variable].values[states[variable]]
        explanation.log_probability = log_probability
        return explanation

    def plan(self, targets: Names | None = None, evidence: EvidenceLike | None = None) -> queries.Plan:
        """What an exact query would do, and what it would cost. Nothing is run.

        Parameters
        ----------
        targets : str or list of str, optional
            As in `query`. Without any, the plan is that of `marginals`.
        evidence : dict, optional
            As in `query`.

        Returns
        -------
        Plan

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> net.plan("grass").elimination_order
        ['rain']
        """
        definition = self._definition
        numbers = None if targets is None else definition.numbers_of(targets)
        return queries.plan(self._solver.engine, numbers, read_evidence(definition, evidence), self._memory_limit)

    def posteriors(
        self,
        data: TableLike,
        targets: Names | None = None,
        method: TableMethodName = EXACT,
        *,
        samples: int | None = None,
        tolerance: float | None = None,
        seed: int | None = None,
    ) -> rows.Posteriors:
        """Each target's distribution in each row of a table, given that row's cells. An impossible row gets NaN.

        Parameters
        ----------
        data : table
            A variable without a column is unobserved, and so is an empty cell.
        targets : str or list of str, optional
            By default, all variables.
        method : {"variable_elimination", "likelihood_weighting"}
            The first is exact.
        samples, tolerance, seed
            As in `query`, for each row. The default is 10,240 samples.

        Returns
        -------
        Posteriors

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> net.posteriors({"grass": ["wet", None]}, "rain")["rain"].round(2).tolist()
        [[0.33, 0.67], [0.5, 0.5]]
        """
        how = Method(method, samples, tolerance, seed)
        return rows.posteriors(self._solver, data, self._numbers_or_all(targets), how, self._memory_limit)

    def log_likelihood(self, data: TableLike) -> Floats:
        """The log-probability of each row's cells. It is minus infinity for an impossible row.

        Parameters
        ----------
        data : table
            As in `posteriors`.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]})
        >>> net.log_likelihood({"rain": ["no", "yes"]}).round(3).tolist()
        [-0.223, -1.609]
        """
        return rows.log_likelihood(self._solver, data, self._memory_limit)

    def impute(self, data: TableLike) -> pa.Table:
        """The table with each row's gaps, and any absent variables, set to their jointly most probable states.

        Parameters
        ----------
        data : table
            As in `posteriors`. A column of numbers stays, and its filled bins come as ``<name>_bin``.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> net.impute({"grass": ["wet", "dry"]}).to_pydict()
        {'grass': ['wet', 'dry'], 'rain': ['yes', 'no']}
        """
        return imputing.impute(self._solver, data, self._memory_limit)

    def classifier(
        self,
        target: str,
        method: TableMethodName = EXACT,
        *,
        samples: int | None = None,
        tolerance: float | None = None,
        seed: int = 0,
        unseen: UnseenRule = "warn",
    ) -> FixedNetworkClassifier:
        """A fitted model that predicts one variable, for `predict`, `score_file`, `evaluate` and `save`.

        Parameters
        ----------
        target : str
            The variable. Its own column is never read.
        method, samples, tolerance, seed
            As in `posteriors`.
        unseen : {"warn", "ignore", "error"}
            What a value that is not a state leads to. Unless it is an error, the value counts as missing.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> net.classifier("rain").predict({"grass": ["wet", "dry"]}).tolist()
        ['yes', 'no']
        """

        return FixedNetworkClassifier(self, target, method, samples, tolerance, seed, unseen)

    def sample(self, n: int, evidence: EvidenceLike | None = None, *, seed: int | None = None) -> pa.Table:
        """Independent rows, given the evidence, with a dictionary-encoded column for each variable.

        Parameters
        ----------
        n : int
            How many rows.
        evidence : dict, optional
            As in `query`.
        seed : int, optional
            The same seed gives the same rows, on any number of threads.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]})
        >>> net.sample(1000, seed=0).shape
        (1000, 1)
        """
        return sampled_rows(self, n, evidence, seed).table(self._memory_limit)

    def sample_batches(
        self, n: int, evidence: EvidenceLike | None = None, *, seed: int | None = None
    ) -> pa.RecordBatchReader:
        """The rows of `sample`, drawn as they are read.

        Parameters
        ----------
        n, evidence, seed
            As in `sample`.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]})
        >>> sum(len(batch) for batch in net.sample_batches(1000, seed=0))
        1000
        """
        drawn = sampled_rows(self, n, evidence, seed)
        return pa.RecordBatchReader.from_batches(drawn.schema, drawn.batches())

    def sample_file(
        self,
        n: int,
        output: PathLike,
        evidence: EvidenceLike | None = None,
        *,
        seed: int | None = None,
        raw: bool = False,
    ) -> None:
        """Stream the rows of `sample` to a file.

        Parameters
        ----------
        n, evidence, seed
            As in `sample`.
        output, raw
            As in `score_file`.

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]})
        >>> net.sample_file(1000, "days.parquet", seed=0)
        >>> len(net.log_likelihood("days.parquet"))
        1000
        """
        sink_format(output)  # a wrong extension is refused before any work
        write_batches(sampled_rows(self, n, evidence, seed).batches(), output, raw)

    def plot(
        self,
        path: PathLike | None = None,
        evidence: EvidenceLike | None = None,
        method: MethodName = EXACT,
        *,
        samples: int | None = None,
        tolerance: float | None = None,
        seed: int | None = None,
        burn_in: int | None = None,
    ) -> Figure:
        """Draw the graph, with each variable's probabilities as bars.

        Parameters
        ----------
        path : str or path, optional
            An SVG, PNG or PDF file to write.
        evidence, method, samples, tolerance, seed, burn_in
            As in `query`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import fastbayes as fb
        >>> net = fb.learn_parameters({"grass": "rain"}, {"rain": ["no", "yes"], "grass": ["dry", "wet"]})
        >>> figure = net.plot("grass.svg", {"grass": "wet"})
        """

        definition = self._definition
        graph = self.graph
        check_drawable(len(graph.variables), len(graph.edges))
        answers = self.marginals(evidence, method, samples=samples, tolerance=tolerance, seed=seed, burn_in=burn_in)
        picture = NetworkPicture(
            probabilities={name: answer.to_dict() for name, answer in answers.items()},
            observed={definition.names[variable] for variable in read_evidence(definition, evidence).variables},
            order=graph.order,
            edges=graph.edges,
            undecided=set(graph.undecided),
        )
        return draw_network(picture, path)

    def _repr_svg_(self) -> str | None:
        """What a notebook shows. None makes it fall back on text."""
        if len(self.variables) > _MOST_VARIABLES_IN_NOTEBOOK:
            return None
        try:
            return as_svg(self.plot())
        except FastBayesError:
            return None

    def save(self, path: PathLike) -> None:
        """Write the network in the format that the extension names.

        Parameters
        ----------
        path : str or path
            It ends in .fbm, which keeps everything; or in .bif, .xmlbif, .net, .xdsl or .uai, perhaps with .gz.

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.Network({"rain": ["no", "yes"]}, tables={"rain": [0.8, 0.2]}).save("rain.bif")
        >>> fb.load("rain.bif").states["rain"]
        ['no', 'yes']
        """
        formats.check_writable_format(path)
        if formats.is_network_file(path):
            formats.write_network(self._definition, path)
        else:
            write_model_file(path, "Network", self._content())

    def _content(self) -> Content:
        return saving.to_content(self._definition, self._training)

    @classmethod
    def _from_content(cls, content: Content) -> Network:
        return network_from(*saving.from_content(content))


def _as_learned(network: object) -> Learned:

    if not isinstance(network, Network) or network._training is None:
        raise InputError("Only networks that were learned from data can merge, and only .fbm files keep their counts.")
    return Learned(network._definition, network._training)


# The ways into a network for the rest of the library. They are functions, so that users do not meet them as methods.


def network_from(
    definition: Definition, training: NetworkTraining | None = None, memory_limit: float = DEFAULT_MEMORY_LIMIT
) -> Network:
    """Without checking the definition again."""
    network = object.__new__(Network)
    network._solver = Solver(definition)
    network._training = training
    network._memory_limit = memory_limit
    return network


def solver_of(network: Network) -> Solver:
    return network._solver


def definition_of(network: Network) -> Definition:
    return network._definition


def network_content(network: Network) -> Content:
    """What a model file holds of a network."""
    return network._content()


def network_from_content(content: Content) -> Network:
    return Network._from_content(content)


def sampled_rows(network: Network, n: int, evidence: EvidenceLike | None, seed: int | None) -> SampledRows:
    """The rows of `Network.sample`, not yet drawn."""
    return SampledRows(network._solver.sampler, n, read_evidence(network._definition, evidence), seed)
