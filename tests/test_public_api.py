"""What an editor can tell of the public names, and rules that hold for all the source."""

import ast
import collections
import doctest
import inspect
import re
from pathlib import Path

import pytest

import fastbayes as fb

ROOT = Path(__file__).parent.parent
KERNELS = sorted(ROOT.glob("kernels/**/*.py"))
SOURCES = sorted(ROOT.glob("fastbayes/**/*.py")) + KERNELS
TYPE_ALIASES = ("TableLike", "ColumnLike")  # which cannot have docstrings


def public_members():
    """Classes and functions, and the methods and properties that the classes define or inherit from us."""
    found = {name: getattr(fb, name) for name in fb.__all__ if name not in ("distributed", *TYPE_ALIASES)}
    found |= {f"distributed.{name}": getattr(fb.distributed, name) for name in fb.distributed.__all__}
    members = {}
    for public in [member for member in found.values() if inspect.isclass(member)]:
        for base in public.__mro__:
            for name, member in vars(base).items():
                is_ours = base.__module__.startswith("fastbayes") and not name.startswith("_")
                if is_ours and (inspect.isfunction(member) or isinstance(member, property)):
                    members[f"{base.__name__}.{name}"] = getattr(base, name)
    return found | members


PUBLIC = public_members()


def is_called_by_users(member):
    """Users only receive results and errors."""
    if inspect.isclass(member):
        return "Parameters" in inspect.getdoc(member) or issubclass(member, fb.Predictor | fb.Network | fb.FeedForward)
    return inspect.isfunction(member)


def parameters_of(member):
    return [parameter for name, parameter in inspect.signature(member).parameters.items() if name != "self"]


CALLED = {name: member for name, member in PUBLIC.items() if is_called_by_users(member) and parameters_of(member)}
FOR_IMPLEMENTERS = ("Table.",)


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_is_documented(name):
    assert inspect.getdoc(PUBLIC[name]) or name.startswith(FOR_IMPLEMENTERS)


@pytest.mark.parametrize("name", [name for name in CALLED if not name.startswith(FOR_IMPLEMENTERS)])
def test_a_docstring_gives_each_parameter_and_an_example(name):
    text = inspect.getdoc(CALLED[name])
    section = re.split(r"\n\w[\w ]*\n-+\n", text.partition("Parameters\n----------\n")[2])[0]
    documented = {word for line in re.findall(r"(?m)^\S[^:\n]*", section) for word in re.findall(r"\w+", line)}
    assert documented == {parameter.name for parameter in parameters_of(CALLED[name])}
    assert ">>> " in text


@pytest.mark.parametrize("name", [name for name, member in PUBLIC.items() if ">>> " in (member.__doc__ or "")])
def test_examples_in_docstrings_run(name, tmp_path, monkeypatch):
    if name.startswith("distributed."):
        pytest.importorskip("dask.dataframe", reason="needs the extra fastbayes[dask]")
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, None)
    report = []
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        test, out=report.append
    )
    assert not results.failed, "".join(report)


def test_parameters_have_real_types():
    parameters = [(name, parameter) for name, member in CALLED.items() for parameter in parameters_of(member)]
    vague = [
        f"{name}({parameter.name})"
        for name, parameter in parameters
        if re.search(r"\bAny\b|_empty", _written(parameter))
    ]
    assert len(vague) < 0.05 * len(parameters), vague
    bags = [name for name, parameter in parameters if parameter.kind is parameter.VAR_KEYWORD]
    assert bags == ["Estimator.set_params"]


def _written(parameter):
    """Its type, without the insides of NumPy's own aliases."""
    text = str(parameter.annotation)
    return "" if "numpy" in text else text


def definitions(paths, kind):
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, kind)]


def test_no_class_name_is_used_twice():
    names = collections.Counter(node.name.lstrip("_") for node in definitions(SOURCES, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_kernels_take_at_most_nine_arguments():
    assert [node.name for node in definitions(KERNELS, ast.FunctionDef) if len(node.args.args) > 9] == []
