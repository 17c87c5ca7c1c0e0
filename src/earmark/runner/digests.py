"""Digests of code, since Snakemake does not notice an edit to an imported module."""

import hashlib
import re
from functools import cache
from pathlib import Path

from earmark.study.fingerprints import digest

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^ *from (earmark[\w.]*|job_support) import (\([^)]*|.*)", re.MULTILINE)


@cache
def code_digest(script: Path, *modules: str) -> str:
    """Covers `script`, `modules` and all that they import from earmark, by content alone."""
    reached: set[Path] = set()
    pending = [script, *(_module_file(name) for name in modules)]
    while pending:
        if (file := pending.pop()) not in reached:
            reached.add(file)
            pending += _scan(file)[1]
    return digest(sorted(_scan(file)[0] for file in reached))


@cache
def _scan(file: Path) -> tuple[str, list[Path]]:
    """A file's hash, and the files that it imports. A template beside it counts as one."""
    source = file.read_bytes()
    needed = [file.with_suffix(".html.j2")] if file.suffix == ".py" else []
    for module, names in _IMPORT.findall(source):
        if module == b"job_support":
            needed.append(file.with_name("job_support.py"))
        else:
            submodules = (
                f"{module.decode()}.{name.decode()}" for name in re.findall(rb"\w+", names)
            )
            needed += map(_module_file, (module.decode(), *submodules))
    return hashlib.sha256(source).hexdigest(), [path for path in needed if path.is_file()]


def _module_file(name: str) -> Path:
    return _SOURCE_ROOT / f"{name.replace('.', '/')}.py"
