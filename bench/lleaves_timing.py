"""Time LightGBM's trees, compiled by lleaves. It needs an older llvmlite than Numba does, so it runs apart.

python bench/lleaves_timing.py TREES ROWS ANSWERS
"""

import sys
import timeit

import lleaves
import numpy as np

trees, rows, answers = sys.argv[1:]
model = lleaves.Model(model_file=trees)
model.compile()
X = np.load(rows)
np.save(answers, model.predict(X, n_jobs=1))
print(min(timeit.repeat(lambda: model.predict(X, n_jobs=1), number=1, repeat=3)))
