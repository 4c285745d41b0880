import gzip
import json
import re

import numpy as np
import pytest

import fastbayes as fb
from fastbayes.network import formats
from tests.network.reference import collider, heart, random_network
from tests.public_data import public

COLLIDER = """network n { }
variable A { type discrete [2] { 0, 1 }; }
variable B { type discrete [2] { 0, 1 }; }
variable C { type discrete [2] { 0, 1 }; }
probability (A) { table 0.7, 0.3; }
probability (B) { table 0.4, 0.6; }
probability (C | A, B) {
  (0, 0) 0.9, 0.1;
  (1, 0) 0.3, 0.7;
  (0, 1) 0.6, 0.4;
  (1, 1) 0.1, 0.9;
}
"""
REFUSED = {
    "xmlbif/javabayes-v02-asia.xml": "0.2",
    "net/bnlearn-coronary.net": "has a space",
    "uai/pgmpy-survey.uai": "sum to",
}


@pytest.fixture
def load(tmp_path):
    def from_text(text, name="n.bif", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return fb.load(tmp_path / name, **options)

    return from_text


def same(one, other):
    assert {name: list(map(str, states)) for name, states in one.states.items()} == other.states
    assert one.parents == other.parents
    assert all(np.array_equal(table, other.tables[name]) for name, table in one.tables.items())


def test_files_of_other_programs_give_their_known_marginals():
    folder = public("formats")
    expected = json.loads((folder / "expected.json").read_text())["files"]
    assert len(expected) > 30
    for name, facts in expected.items():
        if name in REFUSED:
            with pytest.raises(fb.InputError, match=REFUSED[name]):
                fb.load(folder / name)
            continue
        found = fb.load(folder / name).marginals()
        assert found.keys() == facts["marginals"].keys()
        for variable, marginal in facts["marginals"].items():
            assert found[variable].to_dict() == pytest.approx(marginal, abs=1e-6), (name, variable)


@pytest.mark.parametrize(
    "text",
    [
        COLLIDER,
        "\ufeff" + COLLIDER.replace("\n", "\r\n"),
        COLLIDER.replace("\n", "\r"),
        COLLIDER.upper(),
        COLLIDER.replace("\n", " "),
        COLLIDER.replace("(0, 1) 0.6, 0.4", "default 0.6 0.4"),
        COLLIDER.replace("(0, 0)", '/* } ; */ property "a;b}" ; property see http://x.test/y ; // (1, 1)\n(0, 0)'),
        "\n".join(COLLIDER.split("\n")[4:] + COLLIDER.split("\n")[:4]),
        COLLIDER.encode() + "// caf\xe9".encode("cp1252"),
        gzip.compress(COLLIDER.encode()),
    ],
)
def test_rows_are_found_by_label_however_the_file_is_laid_out(load, text):
    assert load(text).query("C")[1] == pytest.approx(0.442)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  (0, 1) 0.6, 0.4;\n", "", "Line 7: The table of 'C' has no row for A = 0, B = 1"),
        ("(0, 1) 0.6", "(1, 0) 0.6", r"Line 10: The row \(1, 0\) of 'C' is repeated"),
        ("(0, 1) 0.6", "(0, 2) 0.6", "Line 10: Variable 'B' has no state '2'"),
        ("0.6, 0.4;", "0.6, 0.3, 0.1;", "Line 10: .* has 3 numbers, not 2"),
        ("0.6, 0.4;", "0.6, 0.3;", "'C' given A = 0, B = 1 sum to 0.9"),
        ("0.6, 0.4;", "0.6, x;", "holds 'x', which is not a number"),
        ("0.9;\n}\n", "0.", "Line 7: This block is never closed"),
        ("A { type discrete [2] { 0, 1 };", "A { type continuous;", "Line 2: .* found 'type continuous"),
        ("(C | A, B)", "(C | A, Q)", "'Q', a parent of 'C', has no declared states"),
        ("probability (B) { table 0.4, 0.6; }", "", "'B' has no table"),
    ],
)
def test_a_fault_is_refused_with_its_file_and_line(load, old, new, message):
    with pytest.raises(fb.InputError, match=rf"n\.bif.*{message}"):
        load(COLLIDER.replace(old, new))


def test_another_encoding_must_be_named(load):
    text = COLLIDER.replace("C", "Größe")
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(fb.InputError, match="encoding"):
            load(text.encode(encoding))
        assert load(text.encode(encoding), encoding=encoding).query("Größe")[1] == pytest.approx(0.442)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("n.net", 'net {} decision D { states = ("a"); }', "'decision D' is not supported"),
        ("n.net", 'node A { states = ("a"); } potential (A) { model_data = (1 + 1); data = (1); }', "model_data"),
        ("n.xdsl", '<smile><nodes><noisyadder id="A"/></nodes></smile>', "'noisyadder', which is not supported"),
        ("n.xml", '<BIF><NETWORK><VARIABLE TYPE="utility"><NAME>U</NAME></VARIABLE></NETWORK></BIF>', "'utility'"),
        ("n.xml", '<!DOCTYPE BIF [<!ENTITY a "aaaa">]><BIF>&a;</BIF>', "entity 'a'"),
        ("n.xml", '<!DOCTYPE BIF SYSTEM "absent.dtd"><BIF>&a;</BIF>', "entity 'a'"),
        ("n.uai", "MARKOV 1 2 1 1 0 2 1 1", "'MARKOV'"),
        ("n.uai", "BAYES 1 99999999999", "Expected a count"),
        ("n.bif.gz", gzip.compress(COLLIDER.encode())[:-20], "cut off"),
        ("n.bif", " ", "empty"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(load, name, text, message):
    with pytest.raises(fb.InputError, match=message):
        load(text, name)


def test_a_file_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(formats, "MOST_BYTES", len(COLLIDER))
    assert load(COLLIDER).variables == ["A", "B", "C"]
    with pytest.raises(fb.TooLargeError):
        load(gzip.compress(COLLIDER.encode() + b" "), "n.bif.gz")


@pytest.mark.parametrize("suffix", [".bif", ".xmlbif", ".net", ".xdsl", ".BIF.gz", ".xdsl.gz"])
def test_round_trips(tmp_path, suffix):
    for seed in range(5):
        (network := random_network(seed)).save(path := tmp_path / f"n{suffix}")
        same(network, fb.load(path))


def test_uai_numbers_its_variables(tmp_path):
    with pytest.warns(fb.FastBayesWarning, match="numbered"):
        collider().save(tmp_path / "a.uai")
    (numbered := fb.load(tmp_path / "a.uai")).save(tmp_path / "b.uai")
    same(numbered, fb.load(tmp_path / "b.uai"))
    assert numbered.query("2")[1] == pytest.approx(0.442)


@pytest.mark.parametrize("suffix", [".bif", ".xmlbif", ".net", ".xdsl"])
@pytest.mark.parametrize(
    "label",
    [
        "a b",
        "a,b",
        "(1, 2]",
        "x;y",
        "{",
        "é<&",
        'say "x"',
        "a//b",
        "/*",
        "5%",
        "a\\",
        "a|b",
        " a",
        "a\nb",
        "table",
        "property",
        "",
    ],
)
def test_an_awkward_label_comes_back_or_is_refused_for_a_format_that_holds_it(tmp_path, suffix, label):
    for name in ["A", *[label] * bool(label)]:
        network = fb.Network({name: [label, "z"], "B": ["y"]}, {"B": [name]}, {name: [0.25, 0.75], "B": [[1], [1]]})
        try:
            network.save(path := tmp_path / f"{len(name)}{name == 'A'}{suffix}")
        except fb.InputError as error:
            assert not path.exists()
            network.save(path := path.with_suffix(".xmlbif" if "XMLBIF (" in str(error) else ".fbm"))
        same(network, fb.load(path))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["bif", "bifxml", "net"])
def test_peers_read_our_files(tmp_path, suffix):
    from pgmpy import readwrite
    from pgmpy.inference import VariableElimination

    from tests.network.peers import gum

    heart().save(path := str(tmp_path / f"n.{suffix}"))
    evidence = {"BP": "high", "D": "healthy", "E": "no"}
    expected = 0.55 * 0.85 / (0.55 * 0.85 + 0.45 * 0.2)
    assert gum.getPosterior(gum.loadBN(path), evs=evidence, target="HD")[0] == pytest.approx(expected, abs=1e-6)
    reader = {"bif": readwrite.BIFReader, "bifxml": readwrite.XMLBIFReader, "net": readwrite.NETReader}[suffix]
    answer = VariableElimination(reader(path).get_model()).query(["HD"], evidence, show_progress=False)
    assert answer.get_value(HD="yes") == pytest.approx(expected)


def test_a_class_of_hugin_around_a_plain_network(tmp_path):
    collider().save(path := tmp_path / "n.net")
    nodes = path.read_text().replace("net\n{\n}", "")
    path.write_text(f"class Model\n{{\n  inputs = ();\n  node_size = (80 40);\n{nodes}}} % class Model\n")
    same(collider(), fb.load(path))
    path.write_text(f"class Model {{ {nodes} }} class Other {{ }}")
    with pytest.raises(fb.InputError, match="single class"):
        fb.load(path)
    path.write_text(f"class Model {{ {nodes}")
    with pytest.raises(fb.InputError, match="the end of the file"):
        fb.load(path)


@pytest.mark.parametrize("suffix", ["xdsl", "uai"])
@pytest.mark.parametrize("seed", range(5))
def test_tables_by_pyagrum_are_read_in_its_order(tmp_path, suffix, seed):
    from tests.network.peers import agrum_network, gum

    network = random_network(seed)
    gum.saveBN(agrum_network(network), str(path := tmp_path / f"n.{suffix}"))
    path.write_text(path.read_text().replace(" \n", [" \n", "\n", "  \n"][seed % 3]))  # as editors leave it
    loaded = fb.load(path)
    for place, name in enumerate(network.variables):
        found = loaded.query(name if suffix == "xdsl" else str(place))
        assert found.values == pytest.approx(network.query(name).values, abs=1e-5)


def test_the_ids_of_xdsl_begin_with_a_letter_and_labels_come_back(tmp_path):
    states = {"1st": ["0", "x0", "_a"], "x1st": ["yes", "2"]}
    network = fb.Network(states, {"x1st": ["1st"]}, {"1st": [0.2, 0.3, 0.5], "x1st": [[1, 0], [0.5, 0.5], [0, 1]]})
    network.save(path := tmp_path / "n.xdsl")
    ids = re.findall(r'<(?:cpt|state) id="(.*?)"', path.read_text())
    assert ids == ["xx1st", "xx0", "x0", "xx_a", "x1st", "yes", "x2"]
    same(network, fb.load(path))
