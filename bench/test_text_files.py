"""What reading a text file costs, beside pyarrow's bare read, which is told the layout and checks nothing."""

from functools import partial

import pyarrow as pa
import pyarrow.csv
import pytest

import fastbayes as fb

from .racing import best, close, figure
from .test_files import adult
from .test_interfaces import make_table

WRITERS = {"pyarrow": pa.csv.write_csv, "pandas": lambda table, path: table.to_pandas().to_csv(path, index=False)}
TABLES = {"generated": (make_table, "y"), "adult": (adult, "income")}


@pytest.mark.parametrize("rows", [1000, 1_000_000])
@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", TABLES)
def test_the_cost_of_reading(note, tmp_path, name, writer, rows):
    """A job's time on the file, less its time on the same table in memory."""
    make, target = TABLES[name]
    table = make(rows)
    path = tmp_path / "rows.csv"
    WRITERS[writer](table, path)
    model = fb.NaiveBayes("gaussian").fit(table, target)
    close()(model.predict_proba(path), model.predict_proba(table))
    bare = best(partial(pa.csv.read_csv, path, pa.csv.ReadOptions(use_threads=False)))
    jobs = [
        model.predict,
        partial(fb.NaiveBayes("gaussian").fit, y=target),
        partial(fb.NetworkClassifier().fit, y=target),
    ]
    reading = [best(partial(job, path)) - best(partial(job, table)) for job in jobs]
    cells = " | ".join(figure(seconds * 1e3) for seconds in [bare, *reading])
    note(f"text files | {name} by {writer}, {rows:,} rows | {cells} |")
