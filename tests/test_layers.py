"""The shape of the library, as docs/development.md describes it."""

import re
from collections import Counter
from graphlib import TopologicalSorter

import made

from earmark.study.digests import imports

SOURCE = made.CHECKOUT / "src"
FILES = {
    ".".join(file.relative_to(SOURCE).with_suffix("").parts): file
    for file in SOURCE.glob("earmark/**/[!_]*.py")
}
IMPORTS = {
    name: FILES.keys() & imports(file.read_bytes(), file, name) for name, file in FILES.items()
}


def test_each_package_imports_only_those_below_it():
    manual = (made.CHECKOUT / "docs/development.md").read_text()
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|", manual, re.MULTILINE)
    depth = {name: at for at, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    upward = [
        (name, imported)
        for name, own in IMPORTS.items()
        for imported in own
        if depth[imported.split(".")[1]] < depth[name.split(".")[1]]
    ]
    assert upward == []


def test_no_import_goes_round_in_a_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(FILES) > 100


def test_each_module_has_a_name_of_its_own():
    assert max(Counter(file.name for file in FILES.values()).values()) == 1


def test_each_class_and_alias_has_a_name_of_its_own():
    defined = re.compile(
        r"^(?:class |type |(?=\w+ = (?:Annotated|Literal)))([A-Z]\w+)", re.MULTILINE
    )
    names = Counter(name for file in FILES.values() for name in defined.findall(file.read_text()))
    assert [name for name, count in names.items() if count > 1] == []
    assert {"Model", "Signal", "Task"} <= names.keys()
