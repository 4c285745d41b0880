"""Damage files at random. Every outcome must be a model that works, or one of our errors. FUZZ_ROUNDS runs more."""

import json
import os
import random
import re
import zipfile

import numpy as np
import pytest

import fastbayes as fb
from tests.base.kinds import SAVED, answers
from tests.network.reference import heart

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
WORDS = [
    "",
    "0",
    "-1",
    "99999999999",
    "1e999",
    "nan",
    "(",
    ")",
    "{",
    "}",
    ";",
    '"',
    "|",
    ",",
    "<",
    "&",
    "/*",
    "%",
    "table",
    "\0",
    "é",
]
VALUES = [None, True, -1, 0, 1, 2, 10**12, 0.5, -1e308, "", "a", "x", [], [0], [[]], {}, ["a", "a"]]
NUMBERS = [np.nan, np.inf, -1.0, 0.0, 1e308, 1e-320, 3.0, 2.0**40]

pytestmark = pytest.mark.filterwarnings("ignore")


def outcome(job):
    try:
        job()
    except fb.FastBayesError:
        return "refused"
    return "opened"


@pytest.mark.parametrize("suffix", ["bif", "net", "xmlbif", "xdsl", "uai"])
def test_network_files(suffix, tmp_path):
    heart().save(path := tmp_path / f"n.{suffix}")
    tokens, generator, seen = re.findall(r"[\w.]+|\W", path.read_text()), random.Random(0), set()
    for _ in range(5 * ROUNDS):
        changed = list(tokens)
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(changed))
            changed[at : at + generator.choice([0, 1, 1, 9])] = [generator.choice(generator.choice([WORDS, tokens]))]
        path.write_text("".join(changed))
        seen.add(outcome(lambda: fb.load(path).marginals()))
    assert seen == {"opened", "refused"}


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def use(model):
    answers(model)
    if isinstance(model, fb.AdditiveClassifier):
        model.scorecard()


@pytest.mark.parametrize("saved", sorted(SAVED.glob("[A-Z]*.fbm")), ids=lambda path: path.stem)
def test_model_files(saved, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        original = {name: archive.read(name) for name in archive.namelist()}
    generator, path, seen = random.Random(0), tmp_path / "m.fbm", set()
    for _ in range(ROUNDS):
        members, document = dict(original), json.loads(original["model.json"])
        owner, key = generator.choice(list(places(document["content"])))
        if generator.random() < 0.6:
            owner[key] = generator.choice(VALUES)
        elif data := bytearray(members[name := generator.choice(sorted(members.keys() - {"model.json"}))]):
            at, number = 8 * generator.randrange(len(data) // 8), generator.choice([*NUMBERS, -1, 1, 7, 2**40])
            data[at : at + 8] = np.array(number).tobytes()
            members[name] = bytes(data)
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (members | {"model.json": json.dumps(document)}).items():
                archive.writestr(name, content)
        seen.add(outcome(lambda: use(fb.load(path))))
    assert seen == {"opened", "refused"}


def test_text_tables(tmp_path):
    tokens = re.findall(r"\w+|\W", "when,size,kind,y\n" + "2020-01-02,1.5,a,p\n2021-03-04,-2,b,q\n" * 4)
    generator, path, seen = random.Random(0), tmp_path / "rows.csv", set()
    for _ in range(2 * ROUNDS):
        changed = list(tokens)
        for _ in range(generator.randint(1, 3)):
            changed[generator.randrange(len(changed))] = generator.choice([*WORDS, "\n", "\t", "inf"])
        path.write_text("".join(changed))
        seen.add(outcome(lambda: fb.NaiveBayes().fit(path, "y").predict_proba(path)))
        seen.add(outcome(lambda: fb.learn_parameters({"y": ["size", "kind"]}, path).log_likelihood(path)))
        seen.add(outcome(lambda: fb.LinearRegression().fit(path, "size").predict(path)))
    assert seen == {"opened", "refused"}
