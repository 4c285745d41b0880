import pytest

import fastbayes as fb
from tests.network.formats.networks import assert_same_network
from tests.network.reference import collider


def test_a_class_around_a_plain_network(tmp_path, load):
    collider().save(tmp_path / "plain.net")
    nodes = (tmp_path / "plain.net").read_text().replace("net\n{\n}", "")
    text = f"class Model\n{{\n  inputs = ();\n  node_size = (80 40);\n{nodes}}} % class Model\n"
    assert_same_network(collider(), load(text, "n.net"))
    with pytest.raises(fb.InputError, match="single class"):
        load(f"class Model {{ {nodes} }} class Other {{ }}", "n.net")
    with pytest.raises(fb.InputError, match="the end of the file"):
        load(f"class Model {{ {nodes}", "n.net")


@pytest.mark.parametrize(
    ("values", "states"), [("(5 7)", ["5", "7"]), ("(0 1 inf)", ["0 - 1", "1 - inf"]), ("()", ["0", "1"])]
)
def test_states_without_labels_are_named_by_their_values(load, values, states):
    text = f'node A {{ states = ("" ""); state_values = {values}; }} potential (A) {{ data = (0.5 0.5); }}'
    assert load(text, "n.net").states == {"A": states}
