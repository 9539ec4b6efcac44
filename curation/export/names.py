"""Names that are safe as those of files on any system, and as classes in any format."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import count

_LONGEST_NAME_BYTES = 200
_MOST_SPELLINGS_SHOWN = 10
_UNSAFE = re.compile(
    r"""[<>:"'&/\\|?*\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]|^[.\s]+|[.\s]+$"""
)


class UniqueNames:
    """Gives out names that differ even where case and the encoding of accents do not count."""

    def __init__(self) -> None:
        self._last_numbers: dict[str, int] = {}

    def new(self, wanted: str) -> str:
        """Returns `wanted` as one part of a path, with a number after it if it is taken."""
        base = safe_name(wanted)
        name = base
        while _comparable(name) in self._last_numbers:
            self._last_numbers[_comparable(base)] += 1
            name = f"{base}_{self._last_numbers[_comparable(base)]}"

        self._last_numbers[_comparable(name)] = 1
        return name


class Spellings:
    """How a format spells the classes that it cannot hold as they are. No two become one."""

    def __init__(self, spell: Callable[[str], str], classes: Iterable[str]) -> None:
        self._spell = spell
        self._spelt = {name: spell(name) for name in classes}

        # The classes that need no change have the first claim to their names.
        self._given = {name: name for name, spelt in self._spelt.items() if spelt == name}
        self._taken = set(self._given)

    def of(self, name: str) -> str:
        if name not in self._given:
            wanted = self._spelt.get(name) or self._spell(name)
            numbered = (f"{wanted}_{number}" for number in count(2))
            is_free = wanted not in self._taken
            free = wanted if is_free else next(new for new in numbered if new not in self._taken)
            self._given[name] = free
            self._taken.add(free)
        return self._given[name]

    def notes(self) -> list[str]:
        changes = [f"{old!r} as {new!r}" for old, new in self._given.items() if old != new]
        if not changes:
            return []
        more = ", and others" if changes[_MOST_SPELLINGS_SHOWN:] else ""
        shown = ", ".join(changes[:_MOST_SPELLINGS_SHOWN])
        return [f"The format cannot spell every class, so it has {shown}{more}."]


def safe_name(text: str) -> str:
    """Returns text as one part of a path. The result is plain text in XML too."""
    name = _UNSAFE.sub("_", text)
    return name.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") or "_"


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
