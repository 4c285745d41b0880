"""Sample rows, as Arrow dictionaries. A row depends only on the seed and its number."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.sampling.drawing import GROUP, States, draw_forward

from ...arguments import check_count, key_for
from ...errors import SamplingError, TooLargeError, quote
from ...tables.cells import to_arrow
from ...threads import ordered_map
from ..evidence import Evidence
from ..inference.engine import in_bytes
from .posterior import posterior_definition
from .sampler import Sampler, chunk_samples

_BATCH_CELLS = 2**25
_FREE_DRAWS = 2**30  # rejection may spend these, and then _ATTEMPTS_PER_ROW for each row that it has found
_ATTEMPTS_PER_ROW = 10**5


class SampledRows:
    def __init__(self, sampler: Sampler, rows: Any, evidence: Evidence, seed: Any) -> None:
        self.rows, self.key = check_count(rows, "The number of rows", 0, 2**62), key_for(seed)
        posterior = posterior_definition(sampler.definition, evidence) if evidence.variables else None
        self.sampler = sampler if posterior is None else Sampler(posterior)
        self.evidence = evidence if evidence.variables and posterior is None else None  # to be met by rejection
        self.definition = definition = self.sampler.definition
        index = pa.from_numpy_dtype(self.sampler.dtype)
        self.schema = pa.schema(
            (definition.names[v], pa.dictionary(index, definition.states[v].type)) for v in definition.listed
        )

    def _draw(self, number: int, states: States, first: int, size: int) -> States:
        packed, guide = self.definition.packed, self.sampler.guide
        draw_forward(packed, guide, self.key, number, states, first, -(-size // GROUP) * GROUP)
        return states[:, first : first + size]

    def _as_batch(self, states: States) -> pa.RecordBatch:
        columns = [
            pa.DictionaryArray.from_arrays(to_arrow(states[v]), self.definition.states[v].arrow, safe=False)
            for v in self.definition.listed
        ]
        return pa.RecordBatch.from_arrays(columns, schema=self.schema)

    def table(self, limit: float) -> pa.Table:
        if (size := self.rows * len(self.schema) * np.dtype(self.sampler.dtype).itemsize) > limit:
            raise TooLargeError(
                f"{self.rows:,} rows need {in_bytes(size)}; the memory limit is {in_bytes(limit)}. "
                "Stream them with sample_file or sample_batches, or raise the limit."
            )
        if self.evidence:
            return pa.Table.from_batches(self.batches(), self.schema)
        states, step = self.sampler.empty_states(self.rows), chunk_samples(len(self.schema))
        for _ in ordered_map(
            lambda at: self._draw(at, states, at, min(step, self.rows - at)), range(0, self.rows, step)
        ):
            pass
        return pa.Table.from_batches([self._as_batch(states[:, : self.rows])])

    def batches(self) -> Iterator[pa.RecordBatch]:
        """At least one."""
        step = max(1024, min(2**19, _BATCH_CELLS // len(self.schema)) & -1024)

        def draw(number: int) -> pa.RecordBatch:
            size = min(step, self.rows - number)
            return self._as_batch(self._draw(number, self.sampler.empty_states(size), 0, size))

        return (
            self._accepted(self.evidence, step) if self.evidence else ordered_map(draw, range(0, self.rows or 1, step))
        )

    def _accepted(self, evidence: Evidence, batch_rows: int) -> Iterator[pa.RecordBatch]:
        step, found, waiting = chunk_samples(len(self.schema)), 0, []

        def attempt(chunk: int) -> States:
            states, kept = self._draw(chunk * step, self.sampler.empty_states(step), 0, step), np.ones(step, bool)
            for variable, state in evidence.states.items():
                kept &= states[variable] == state
            generator = np.random.Generator(np.random.Philox(key=[self.key, chunk]))
            for variable, likelihood in sorted(evidence.likelihoods.items()):
                kept &= generator.random(step) < likelihood[states[variable]]
            return states[:, kept]

        for chunks, states in enumerate(ordered_map(attempt, count()), 1):
            waiting.append(states[:, : self.rows - found])
            before, found = found, found + waiting[-1].shape[1]
            if found == self.rows or found // batch_rows > before // batch_rows:
                yield self._as_batch(np.hstack(waiting))
                waiting = []
            if found == self.rows:
                return
            if chunks * step > _FREE_DRAWS // len(self.schema) + found * _ATTEMPTS_PER_ROW:
                raise SamplingError(
                    f"The evidence {quote(dict(evidence.given))} is impossible or too rare to sample: {found:,} of "
                    f"{chunks * step:,} draws met it, and the network is too wide to condition on it exactly. "
                    "Give less evidence, or query with the method likelihood_weighting."
                )
