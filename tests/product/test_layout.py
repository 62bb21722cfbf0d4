"""The picture in docs/development.md is true of the imports."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from support.facts import ROOT

PAGE = (ROOT / "docs/development.md").read_text()
PICTURE = re.search(r"(?s)```text\n(.*?)```", PAGE)[1]
LAYERS = [line.partition("│")[0].split() for line in PICTURE.splitlines()]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in (ROOT / "archgen").rglob("*.py")
}


def imports_of(module):
    """The modules that it imports, also inside functions. A package's `__init__` is left out."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            found |= {source, *(f"{source}.{each.name}" for each in node.names)}
        elif isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
    return found & MODULES.keys()


def part_of(module):
    return module.split(".")[1]


IMPORTS = {x: imports_of(x) for x in MODULES if not part_of(x).startswith("__")}


def importers_of(package):
    return {x for x, used in IMPORTS.items() if any(y.startswith(f"{package}.") for y in used)}


def test_the_picture_names_every_part():
    assert set(DEPTH) == set(map(part_of, IMPORTS))


def test_a_part_imports_only_from_lower_lines():
    across = {(part_of(x), part_of(y)) for x, used in IMPORTS.items() for y in used}
    assert len(across) > 50
    assert [(x, y) for x, y in across if x != y and DEPTH[x] >= DEPTH[y]] == []


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(IMPORTS)


def test_amds_code_is_reached_through_the_interface_alone():
    outside = {x for x in importers_of("archgen.vendors.amd") if ".vendors.amd." not in x}
    assert outside == {"archgen.vendors.registry"}


def test_nvidias_code_is_imported_only_by_what_serves_cuda_alone():
    serves_cuda = re.compile(
        r"archgen\.(vendors\.(nvidia\..*|registry)|audit\..*|database\.database|tunings\.rendering)"
    )
    importers = importers_of("archgen.vendors.nvidia")
    assert importers
    assert [each for each in importers if not serves_cuda.fullmatch(each)] == []
