"""Calling the code that a config names as `module:name`. No model file can lead here."""

import random
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from earmark.errors import EarmarkError, unknown

_NOT_THE_USERS = (Path(__file__).parent, Path(sysconfig.get_path("stdlib")))


def is_reference(name: str) -> bool:
    """Whether `name` points at outside code, and not at a built-in method or front end."""
    return ":" in name


def is_users(file: Path) -> bool:
    """Whether it is a source file that belongs neither to Python nor to an installed library."""
    installed = {"site-packages", "dist-packages"}.intersection(file.parts)
    return file.suffix == ".py" and not (installed or any(map(file.is_relative_to, _NOT_THE_USERS)))


def load(reference: str, folders: Iterable[str] = ()) -> Callable[..., Any]:
    """`folders` are searched last, so that no file in them can stand in for a library."""
    sys.path += [folder for folder in folders if folder not in sys.path]
    module_name, _, name = reference.partition(":")
    with blamed(f"importing {module_name}"):
        module = import_module(module_name)
        found = getattr(module, name, None)
    if not callable(found):
        where = getattr(module, "__file__", None) or module_name
        if hasattr(found, "fit"):
            raise EarmarkError(
                f"{where}: {name} is an object, and each fold needs a new one. "
                "Name its class, or a function that returns it."
            )
        offered = (key for key, one in vars(module).items() if callable(one) and key[0] != "_")
        raise EarmarkError(f"{where}: {unknown('function or class', name, offered)}")
    return found  # type: ignore[no-any-return]


def seed_globals(seed: int) -> None:
    """For code that draws from the generators that Python, numpy and PyTorch share."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def blamed(doing: str) -> Iterator[None]:
    """Report a failure at the last line of the user's that it passed through, if there is one."""
    try:
        yield
    except EarmarkError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if is_users(Path(frame.filename))]
        problem = f"{doing} raised {type(error).__name__}: {str(error).strip().rstrip('.')}."
        if not own:
            raise EarmarkError(f"{problem} Check its name and settings in the config.") from error
        raise EarmarkError(
            f"{own[-1].filename}, line {own[-1].lineno}: {problem} Correct it, and run again."
        ) from error
