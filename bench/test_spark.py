"""Naive Bayes on Spark, against MLlib on the same two cores, and against Spark's bare transfer to Python."""

import os
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastbayes as fb

COLUMNS = [f"x{at}" for at in range(10)]


@pytest.mark.all_cores
def test_against_mllib(note, tmp_path):
    sql = pytest.importorskip("pyspark.sql", reason="needs the extra fastbayes[spark]")
    from pyspark.ml import classification, feature, functions

    for part in range(20):
        generator = np.random.default_rng(part)
        labels = generator.integers(3, size=1_000_000)
        columns = {name: generator.normal(size=len(labels)) + labels / 5 for name in COLUMNS}
        pq.write_table(pa.table(columns | {"label": labels}), tmp_path / f"{part}.parquet", use_dictionary=False)
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.ui.enabled": False, "spark.driver.host": "127.0.0.1", "spark.driver.memory": "4g"}
    with sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        frame = session.read.parquet(str(tmp_path))
        assembled, models = feature.VectorAssembler(inputCols=COLUMNS, outputCol="features").transform(frame), {}

        def drain(batches):
            yield pa.record_batch({"rows": [sum(map(len, batches))]})

        jobs = {
            "our fit": lambda: models.update(ours=fb.distributed.fit(fb.NaiveBayes("gaussian"), frame, "label")),
            "MLlib's fit": lambda: models.update(theirs=classification.NaiveBayes(modelType="gaussian").fit(assembled)),
            "our scoring": lambda: fb.distributed.score(models["ours"], frame).agg({"p_1": "avg"}).first()[0],
            "MLlib's scoring": lambda: (
                models["theirs"]
                .transform(assembled)
                .agg(sql.functions.avg(functions.vector_to_array("probability")[1]))
                .first()[0]
            ),
            "Spark's own means and variances": lambda: (
                frame.groupBy("label")
                .agg(*(own(name) for name in COLUMNS for own in (sql.functions.avg, sql.functions.var_pop)))
                .collect()
            ),
            "bare transfer to Python": lambda: frame.mapInArrow(drain, "rows long").collect(),
        }
        answers, seconds = {}, dict.fromkeys(jobs, np.inf)
        for name, job in [*jobs.items()] * 2:
            started, answers[name] = time.perf_counter(), job()
            seconds[name] = min(seconds[name], time.perf_counter() - started)
    assert answers["our scoring"] == pytest.approx(answers["MLlib's scoring"], abs=1e-6)
    note("Spark, 20M x 10: " + ", ".join(f"{name} {own:.1f} s" for name, own in seconds.items()))
