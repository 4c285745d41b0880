"""The options for reading have the same names in Python and on every command."""

import inspect
import json
from pathlib import Path

import pytest

import fastbayes as fb
from fastbayes.cli import main

ROWS = "".join(f"~{'ab'[row % 2]}, ok~  2024{row % 12 + 1:02}15   0{row}  {'pq'[row % 2]}\n" for row in range(40))
OPTIONS = "--header note,day,code,y --separator spaces --quote ~ --date-format %Y%m%d --kind code=number"


@pytest.mark.parametrize("name", ["fit", "score", "evaluate", "learn", "info", "bench"])
def test_every_command_has_every_option(name):
    flags = {flag for parameter in main.commands[name].params for flag in parameter.opts}
    options = inspect.signature(fb.open_table).parameters.keys() - {"data", "filesystem", "kinds"}
    assert flags >= {"--kind", "--no-header", *(f"--{option.replace('_', '-')}" for option in options)}


def test_the_options_reach_the_reader(command):
    Path("t.txt").write_text(ROWS)
    command(f"fit t.txt -t y -o m.fbm --continuous gaussian {OPTIONS}")
    attributes = fb.load("m.fbm").attributes_
    assert attributes["note"].values == ["a, ok", "b, ok"]
    assert attributes["code"].mean.tolist() == [19, 20]
    assert 1.7e9 < attributes["day"].mean[0] < 1.74e9
    assert json.loads(command(f"evaluate m.fbm t.txt --json {OPTIONS}").stdout)["accuracy"] == 1
    assert command(f"score m.fbm t.txt --keep code {OPTIONS}").stdout.splitlines()[1].startswith('"00","p"')
    assert len(json.loads(command(f"info t.txt --json {OPTIONS}").stdout)["columns"]) == 4


def test_learn_refuses_a_file_without_a_header(command):
    Path("iris.csv").write_text("5.1,3.5,setosa\n4.9,3.0,setosa\n7.0,3.2,versicolor\n6.4,3.2,versicolor\n")
    assert "--no-header" in command("learn iris.csv -o n.fbm", 1).stderr
    command("learn iris.csv -o n.fbm --no-header")
    assert list(fb.load("n.fbm").variables) == ["x0", "x1", "x2"]
    command("learn iris.csv -o n.fbm --header true")
    assert list(fb.load("n.fbm").variables) == ["5.1", "3.5", "setosa"]
    command("learn iris.csv -o n.fbm --no-header --header a,b,c", 2)


@pytest.mark.parametrize("line", ["fit t.csv -t b --model network", "learn t.csv"])
def test_the_structure_is_an_input_too(command, line):
    Path("t.csv").write_text("a,b\nx,p\ny,q\n")
    fb.learn_parameters({"a": ["b"]}, "t.csv").save("e.fbm")
    Path("e.csv").write_text("parent,child\nb,a\n")
    for name in ["e.fbm", "e.csv"] if line.startswith("fit") else ["e.fbm"]:
        before = Path(name).read_bytes()
        assert "also an input" in command(f"{line} --structure {name} -o {name}", 1).stderr
        assert Path(name).read_bytes() == before


def test_the_sheet_reaches_the_reader(command):
    pytest.importorskip("python_calamine")
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Days")
    for row in [["sky", "play"], *[["sun", "yes"], ["rain", "no"]] * 10]:
        sheet.append(row)
    workbook.save("t.xlsx")
    assert "--sheet" in command("fit t.xlsx -t play -o m.fbm", 1).stderr
    command("fit t.xlsx -t play -o m.fbm --sheet Days")
    assert json.loads(command("evaluate m.fbm t.xlsx --json --sheet Days").stdout)["accuracy"] == 1
    assert len(command("score m.fbm t.xlsx --sheet Days").stdout.splitlines()) == 21
