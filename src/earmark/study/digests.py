"""Digests that tell the workflow when recordings, settings or code have changed.

Snakemake does not notice an edit to an imported module, so imports are followed, and none is run.
"""

import ast
import hashlib
import json
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError
from earmark.storage.files import atomic, file_sha256
from earmark.usercode import is_users

# Some file systems keep times so coarsely that a second write this soon would not show.
_SETTLED_SECONDS = 2

_REFERENCE = re.compile(r"(\w+(?:\.\w+)*):\w+")
_FIRST_DEFINITION = re.compile(
    rb"\n\n\n(?:def |class |@)(?!.*\n *(?:lazy )?(?:from \S+ )?import )", re.DOTALL
)

_PAGE_PARTS = (".html.j2", ".css", ".js")
_SOURCE_ROOT = Path(__file__).parents[2]

type _Scan = tuple[str, frozenset[str]]  # a file's hash, and what it imports


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def content_digests(files: Iterable[Path], cache: Path) -> dict[Path, str]:
    """The SHA-256 of each file that can be read.

    `cache` spares reading a file again until its size or times change. The status-change time
    shows a write even if the file is then given an older date.
    """
    known: dict[str, str] = {}
    with suppress(OSError, ValueError):
        known = json.loads(cache.read_text())
    digests, settled = {}, {}
    for file in set(files):
        with suppress(OSError, ValueError):  # the job that decodes it says what is wrong
            status = file.stat()
            if stat.S_ISREG(status.st_mode):
                state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {file}"
                is_settled = abs(time.time() - status.st_ctime) > _SETTLED_SECONDS
                digests[file] = known.get(state) or file_sha256(file)
                if is_settled:
                    settled[state] = digests[file]
    if settled != known:
        with suppress(OSError), atomic(cache) as partial:
            partial.write_text(json.dumps(settled))
    return digests


def source_digest(reference: str, folders: Sequence[str]) -> str:
    """Changes with the user's files that `module:name` reaches. `folders` hold the configs."""
    if not (match := _REFERENCE.fullmatch(reference)):
        raise EarmarkError(f"'{reference}' names no code. Write module:name, as in mine:bands.")
    _require_module(match[1].partition(".")[0], folders)
    files = _reached([match[1]], lambda module: _users_files(module, folders), _users_scan)
    return digest({name: _users_scan(file, name)[0] for name, file in files.items()})


@cache
def code_digest(script: Path, *modules: str) -> str:
    """Covers `script`, `modules` and all that they import from earmark, by content alone."""
    files = _reached([script.stem, *modules], partial(_own_files, script.parent), _own_scan)
    return digest(sorted(_own_scan(file, name)[0] for name, file in files.items()))


@cache
def _own_files(scripts: Path, module: str) -> list[tuple[str, Path]]:
    folder = _SOURCE_ROOT if module.startswith("earmark.") else scripts
    file = folder / f"{module.replace('.', '/')}.py"
    return [(module, file)] if file.is_file() else []


@cache
def _own_scan(file: Path, module: str) -> _Scan:
    """Its hash covers the parts of its page too."""
    source, parts = file.read_bytes(), filter(Path.is_file, map(file.with_suffix, _PAGE_PARTS))
    hashes = [hashlib.sha256(source).hexdigest(), *map(file_sha256, parts)]
    head = _FIRST_DEFINITION.split(source, 1)[0]  # to parse the rest would slow each run
    return digest(hashes), frozenset(imports(head, file, module))


def _reached(
    modules: Iterable[str],
    files_of: Callable[[str], Iterable[tuple[str, Path]]],
    scan: Callable[[Path, str], _Scan],
) -> dict[str, Path]:
    """By name, the files of `modules`, of what those import, and so on."""
    files: dict[str, Path] = {}
    pending, seen = list(modules), set(modules)
    while pending:
        for name, file in files_of(pending.pop()):
            files[name] = file
            pending += (new := scan(file, name)[1] - seen)
            seen |= new
    return files


def _users_scan(file: Path, module: str) -> _Scan:
    return file_sha256(file), frozenset(imports(file.read_bytes(), file, module))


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


def imports(source: bytes, file: Path, module: str) -> Iterator[str]:
    """Every name that may be a module: `from a import b` gives `a` and `a.b`, lazy or not."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        line, problem = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise EarmarkError(f"{file}, line {line}: {problem}. Correct the Python.") from None
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # the job that runs this line will report it
                origin = resolve_name("." * node.level + (node.module or ""), package)
                yield origin
                yield from (f"{origin}.{alias.name}" for alias in node.names)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Several times as quick as `ast.walk`, which visits every expression too."""
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, field, ()):
            yield child
            yield from _statements(child)
