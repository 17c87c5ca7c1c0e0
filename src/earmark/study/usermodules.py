"""Finding the source of a user's module, and of those that it imports, without running any."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.study.fingerprints import digest
from earmark.usercode import is_users

_REFERENCE = re.compile(r"(\w+(?:\.\w+)*):\w+")


def source_digest(reference: str, folders: Sequence[str]) -> str:
    """Changes with the user's files that `module:name` reaches. `folders` hold the configs."""
    if not (match := _REFERENCE.fullmatch(reference)):
        raise EarmarkError(f"'{reference}' names no code. Write module:name, as in mine:bands.")
    _require_module(match[1].partition(".")[0], folders)
    hashes: dict[str, str] = {}
    pending = [match[1]]
    while pending:
        for name, file in _users_files(pending.pop(), folders):
            if name not in hashes:
                source = file.read_bytes()
                hashes[name] = hashlib.sha256(source).hexdigest()
                pending += _imports(source, file, name)
    return digest(hashes)


def _require_module(name: str, folders: Sequence[str]) -> None:
    found, beside = _top_level(name, folders), PathFinder.find_spec(name, folders)
    if not found:
        raise EarmarkError(
            f"there is no module {name}. Put {name}.py in {folders[0]}, or install it."
        )
    if (
        beside
        and beside.origin
        and Path(found.origin or "").resolve() != Path(beside.origin).resolve()
    ):
        raise EarmarkError(f"{beside.origin}: an installed module is called {name} too. Rename it.")


def _top_level(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    """What a job would import: an installed module comes first, and a bare folder last."""
    with suppress(ValueError):  # __main__ may have no spec
        if (installed := find_spec(name)) and installed.origin:
            return installed
    return PathFinder.find_spec(name, [*sys.path, *folders])


def _users_files(module: str, folders: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """The module's file and those of the packages around it, with their names."""
    parts = module.split(".")
    spec = _top_level(parts[0], folders)
    for depth in range(1, len(parts) + 1):
        if depth > 1 and spec:
            spec = PathFinder.find_spec(
                parts[depth - 1], [*(spec.submodule_search_locations or ())]
            )
        if spec and spec.origin and is_users(Path(spec.origin)):
            yield ".".join(parts[:depth]), Path(spec.origin)


def _imports(source: bytes, file: Path, module: str) -> Iterator[str]:
    """Every name that may be a module: `from a import b` gives `a.b`."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        line, problem = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise EarmarkError(f"{file}, line {line}: {problem}. Correct the Python.") from None
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # the job that runs this line will report it
                origin = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{origin}.{alias.name}" for alias in node.names)
