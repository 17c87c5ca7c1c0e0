"""The order of packages in docs/development.md is the order of their imports."""

import re

import made


def test_each_package_imports_only_those_below_it():
    manual = (made.CHECKOUT / "docs/development.md").read_text()
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|", manual, re.MULTILINE)
    depth = {name: at for at, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    upward = set()
    for file in (made.CHECKOUT / "src/earmark").glob("*/**/*.py"):
        package = file.relative_to(made.CHECKOUT / "src/earmark").parts[0]
        for imported in re.findall(r"from earmark\.(\w+)", file.read_text()):
            if depth.get(imported, len(rows)) < depth[package]:
                upward.add((file.name, imported))
    assert len(depth) > 10
    assert upward == set()
