"""The package agrees with the C++ headers, with its own stub, and with its manual."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from support import ROOT, python_blocks

import headrace as hr

HEADERS = ROOT / "ops" / "include" / "headrace"


def code_of(header):
    return re.sub(r"//.*", "", header.read_text())


def declarations(header, prefix):
    """Each function's name and parameters."""
    return re.findall(rf"^{prefix}[\w:<>, &]+ (\w+)\(([^;]*?)\)(?: const)?;", code_of(header), re.M)


METHODS = declarations(HEADERS / "dataset.hpp", "  (?! |return|explicit|static|Pipeline::)")
SOURCES = declarations(HEADERS / "sources.hpp", "HEADRACE_API ")
OPS = [(getattr(hr.Dataset, name, name), parameters) for name, parameters in METHODS] + [
    (getattr(hr, name, name), parameters) for name, parameters in SOURCES
]


def options_of(parameters):
    """The members of the options among the parameters, with their initialisers."""
    code = "".join(map(code_of, HEADERS.glob("*.hpp")))
    for name in re.findall(r"(\w+Options)&", parameters):
        body = re.search(rf"struct {name} {{(.*?)^}};", code, re.S | re.M)[1]
        yield from re.findall(r"(\w+)(?:{}| = ([^;]+));", body)


def value_of(initialiser):
    if enumerator := re.fullmatch(r"[A-Z]\w+::(\w+)", initialiser):
        return enumerator[1]
    text = re.sub(r"'|std::int64_t|[{}]", "", initialiser)
    return eval(text, {"true": True, "false": False})


def test_no_op_is_missing():
    assert len(OPS) > 55
    assert [op for op, _ in OPS if not callable(op)] == []


def test_every_option_is_a_keyword_with_the_same_default():
    compared = 0
    for op, parameters in OPS:
        ours = inspect.signature(op).parameters
        for name, initialiser in options_of(parameters):
            assert name in ours, op
            if ours[name].default is not inspect.Parameter.empty:
                assert ours[name].default == (value_of(initialiser) if initialiser else None), op
                compared += 1
    assert compared > 50


def public_members(scope):
    return {name: getattr(scope, name) for name in dir(scope) if not name.startswith("_")}


def test_all_that_is_public_has_a_docstring_and_types():
    assert sorted(set(public_members(hr)) - {"jax", "torch"}) == sorted(hr.__all__)
    assert (Path(hr.__file__).parent / "py.typed").exists()
    for member in public_members(hr).values():
        assert member.__doc__, member
        for function in filter(inspect.isfunction, [member, *public_members(member).values()]):
            assert function.__doc__ and "return" in function.__annotations__, function


def test_the_stub_agrees_with_the_native_module():
    def compare(tree, scope):
        declared = [node for node in tree.body if not isinstance(node, ast.ImportFrom | ast.Expr)]
        names = [
            node.target.id if isinstance(node, ast.AnnAssign) else node.name for node in declared
        ]
        assert sorted(names) == sorted(public_members(scope))
        for node in declared:
            if isinstance(node, ast.ClassDef):
                compare(node, getattr(scope, node.name))
            elif isinstance(node, ast.FunctionDef):
                signature = getattr(scope, node.name).__doc__
                assert len(re.findall(r"\b(self|arg\d+):", signature)) == len(
                    node.args.posonlyargs + node.args.args
                )

    compare(ast.parse((Path(hr.__file__).parent / "_native.pyi").read_text()), hr._native)


@pytest.mark.parametrize("page", ["guide", "python", "records", "scaling"])
def test_the_manuals_examples(page, records, monkeypatch):
    monkeypatch.chdir(records.parent.parent)
    exec("\n".join(python_blocks(f"docs/{page}.md")), {"train": len})
