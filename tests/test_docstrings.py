"""What the manual lists has numpydoc."""

import inspect
from importlib import import_module
from pathlib import Path

import pytest

import alphacut
from alphacut._registry import LEARNERS

PAGES = sorted(Path(__file__).parent.parent.glob("docs/api/*.md"))


def functions_of(module):
    for name in module.__all__:
        if name == "torch":
            continue
        member = getattr(module, name)
        methods = inspect.getmembers(member) if inspect.isclass(member) else []
        for key, function in [(name, member), *methods]:
            is_function = inspect.isfunction(function) or inspect.ismethod(function)
            if is_function and key[0] != "_":
                function = inspect.unwrap(function)
                if function.__module__.startswith("alphacut"):
                    yield function


@pytest.mark.parametrize("page", [p.stem for p in PAGES if p.stem != "torch"])
def test_functions_describe_their_parameters_and_results(page):
    module = alphacut if page == "estimators" else import_module(f"alphacut.{page}")
    functions, lacking = list(functions_of(module)), []
    for function in functions:
        text, signature = inspect.getdoc(function) or "", inspect.signature(function)
        text = text.replace("Yields", "Returns")
        names = [name for name in signature.parameters if name not in ("self", "cls")]
        names += ["Returns"] * (signature.return_annotation not in (None, "None"))
        lacking += [(function.__qualname__, name) for name in names if name not in text]
    assert functions
    assert not lacking


@pytest.mark.parametrize("name", LEARNERS.values())
def test_learners_have_every_section(name):
    text = getattr(alphacut, name).__doc__
    for section in ("Parameters", "Attributes", "References", "Examples"):
        assert f"{section}\n" in text
