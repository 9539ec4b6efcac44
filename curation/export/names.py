"""Names for files and folders that are safe on any system."""

import re
import unicodedata

_LONGEST_NAME_BYTES = 200
_UNSAFE = re.compile(r"""[<>:"'&/\\|?*\x00-\x1f]|^[. ]+|[. ]+$""")


class UniqueNames:
    """Gives out names that differ even where case and the encoding of accents do not count."""

    def __init__(self) -> None:
        self._last_numbers: dict[str, int] = {}

    def new(self, wanted: str) -> str:
        """Returns `wanted` as one part of a path, with a number after it if it is taken."""
        base = _safe_name(wanted)
        name = base
        while _comparable(name) in self._last_numbers:
            self._last_numbers[_comparable(base)] += 1
            name = f"{base}_{self._last_numbers[_comparable(base)]}"

        self._last_numbers[_comparable(name)] = 1
        return name


def _safe_name(text: str) -> str:
    """The result is plain text in XML too."""
    name = _UNSAFE.sub("_", text)
    return name.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") or "_"


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
