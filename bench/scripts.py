"""What a careful user of scikit-learn would write for a table of numbers and strings. Arrow reads it and codes its
text.

python -m bench.scripts fit|score MODEL DATA FILE
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

TEXT = [f"x{at}" for at in range(1, 12, 2)]
NUMBERS = [f"x{at}" for at in range(0, 12, 2)]
VALUES = [f"value {code}" for code in range(8)]


def read(source):
    if not isinstance(source, Path):
        return pa.table(source) if not hasattr(source, "to_arrow") else source.to_arrow()
    if source.suffix == ".parquet":
        return pq.ParquetFile(source, read_dictionary=TEXT).read(use_threads=False)
    return pa.csv.read_csv(source, pa.csv.ReadOptions(use_threads=False))


def arrays(source, y=None):
    """The numbers, the codes of the text, and the target."""
    if isinstance(source, np.ndarray):
        return source[:, ::2], source[:, 1::2].astype(np.int32), y
    table, values = read(source), pa.array(VALUES)

    def codes(cells):
        if pa.types.is_dictionary(cells.type):
            return pc.index_in(cells.dictionary, values).take(cells.indices)
        return pc.index_in(cells, values)

    coded = [np.concatenate([codes(chunk) for chunk in table[name].chunks]) for name in TEXT]
    return np.array([table[name] for name in NUMBERS]).T, np.array(coded).T, table["y"].to_numpy()


class NaiveBayes:
    def fit(self, numbers, codes, y):
        from sklearn.naive_bayes import CategoricalNB, GaussianNB

        self.parts = GaussianNB(var_smoothing=0).fit(numbers, y), CategoricalNB(fit_prior=False).fit(codes, y)
        return self

    def predict(self, *columns):
        return sum(part.predict_joint_log_proba(own) for part, own in zip(self.parts, columns)).argmax(axis=1)


class Regression:
    def fit(self, numbers, codes, y):
        from sklearn.linear_model import LinearRegression

        self.model = LinearRegression(copy_X=False).fit(self.design(numbers, codes), y)
        return self

    def predict(self, numbers, codes):
        return self.model.predict(self.design(numbers, codes))

    def design(self, numbers, codes):
        return np.hstack([numbers, np.eye(len(VALUES))[:, 1:].take(codes, axis=0).reshape(len(codes), -1)])


class Tree:
    def fit(self, numbers, codes, y):
        from sklearn.tree import DecisionTreeClassifier

        self.model = DecisionTreeClassifier(max_depth=5).fit(np.hstack([numbers, codes]), y)
        return self

    def predict(self, *columns):
        return self.model.predict(np.concatenate(columns, axis=1, dtype=np.float32))


def main(job, model, data, file):
    if job == "fit":
        Path(file).write_bytes(pickle.dumps(globals()[model]().fit(*arrays(Path(data)))))
    else:
        predictions = pickle.loads(Path(model).read_bytes()).predict(*arrays(Path(data))[:2])
        pq.write_table(pa.table({"prediction": predictions}), file)


if __name__ == "__main__":
    main(*sys.argv[1:])
