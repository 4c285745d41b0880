"""The posterior given some evidence, as a network of its own. Sampling it forward wastes no draw."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from fastbayes_kernels.inference import planning as fields
from fastbayes_kernels.inference.tasks import Task
from fastbayes_kernels.simd.memory import CACHE_LINE

from ...errors import TooLargeError
from ..definition import Definition
from ..evidence import Evidence
from ..inference.engine import NOTHING, Job, Workspace
from ..inference.queries import codes_for
from ..inference.question import Question
from ..validation import MOST_PARENTS

_MOST_PRODUCTS = 2**24


def posterior_definition(definition: Definition, evidence: Evidence) -> Definition | None:
    """Each eliminated variable depends on the others in its step, as that step's product says. None if too large."""
    workspace, codes, total = Workspace(definition), codes_for(definition, evidence), np.empty(1)
    workspace.aim(Question(Task.JOINT, (), None, tuple(evidence.likelihoods)))
    cost = workspace.make_plan(np.where(codes[:, 0], fields.OBSERVED, fields.HIDDEN))
    if cost.products > _MOST_PRODUCTS or cost.largest > 2**MOST_PARENTS:
        return None
    job = Job(
        int(Task.JOINT), codes, evidence.log_likelihoods(definition), NOTHING, np.empty((0, 1)), total, np.inf, str
    )
    workspace.run(definition.in_logs, job, 0, 1, logs=True)
    if total[0] == -np.inf:
        raise evidence.refuse_impossible()
    names, plan = definition.names, workspace.plan
    arena = workspace.arena[-workspace.arena.ctypes.data % CACHE_LINE // 8 :]
    parents, tables = dict(definition.graph.parents), dict(zip(names, definition.tables))
    for variable in np.flatnonzero(plan.marks["relevant"]).tolist():
        parents[names[variable]] = []
        tables[names[variable]] = 1.0 * (np.arange(definition.sizes[variable]) == evidence.states.get(variable, 0))
    for step in plan.steps[: int(plan.summary[fields.STEPS])]:
        scope = step[fields.VARIABLES :][: step[fields.RANK]].tolist()
        logs = np.zeros([definition.sizes[variable] for variable in scope])
        for operand in plan.operands[step[fields.FIRST] : step[fields.MESSAGE]]:
            source, strides = operand[fields.SOURCE], 8 * operand[fields.STRIDES :][: len(scope)]
            flat = (
                definition.in_logs.tables[workspace.scratch.bases[source] :]
                if source >= 0
                else arena[operand[fields.PLACE] :]
            )
            logs += as_strided(flat, logs.shape, strides.tolist(), writeable=False)
        top = logs.max(axis=0)
        table = np.exp(np.where(top > -np.inf, logs, 0.0) - np.where(top > -np.inf, top, 0.0))
        parents[names[scope[0]]] = [names[variable] for variable in scope[1:]]
        tables[names[scope[0]]] = np.moveaxis(table / table.sum(axis=0), 0, -1)
    try:
        return Definition(definition.states_by_name, parents, tables)
    except TooLargeError:
        return None
