"""Classes by name. They are named, not imported, so a job loads and depends on only its own."""

from collections.abc import Collection, Iterator
from importlib import import_module

from earmark.errors import EarmarkError, unknown


class Registry[Member]:
    """`homes` gives each name's "module:Class". Those in `internal` are not offered to users."""

    def __init__(self, kind: str, homes: dict[str, str], internal: Collection[str] = ()) -> None:
        self._kind, self._homes = kind, homes
        self.offered = sorted(homes.keys() - set(internal))

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes)

    def __getitem__(self, name: str) -> type[Member]:
        module = import_module(self.module(name))
        found: type[Member] = getattr(module, self._homes[name].partition(":")[2])
        return found

    def module(self, name: str) -> str:
        if name not in self._homes:
            raise EarmarkError(unknown(self._kind, name, self.offered))
        return self._homes[name].partition(":")[0]

    def name_of(self, member: Member) -> str:
        home = f"{type(member).__module__}:{type(member).__name__}"
        return next(name for name, place in self._homes.items() if place == home)
