"""The names in a zip archive. Windows writes them in a local code page, and does not say which."""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple
from zipfile import ZipInfo

from agenticvision.core.text import EncodingError, decode
from agenticvision.curation.ingest.readers.source_files import ENCODING_REMEDY

_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075
_FORMATS_DEFAULT = "cp437"  # `zipfile` decodes with it, and it gives the bytes back unchanged.

# Windows has one code page for text, and an older one for the names in archives.
_WESTERN_NAMES = "cp850"
_FOR_NAMES = {
    "cp1250": "cp852",
    "cp1251": "cp866",
    "cp1252": _WESTERN_NAMES,
    "cp1253": "cp737",
    "cp1254": "cp857",
    "cp1255": "cp862",
    "cp1256": "cp720",
    "cp1257": "cp775",
}


class Names(NamedTuple):
    """The name of each entry.

    Attributes:
        problem: Why some of them are garbled, if any are.
    """

    names: list[str]
    problem: str | None = None


def decoded_names(entries: Sequence[ZipInfo], encoding: str | None) -> Names:
    """Decodes the names together, since one code page holds for all that state none."""
    stated = [_stated_name(entry) for entry in entries]
    unstated = [entry.filename for entry, name in zip(entries, stated, strict=True) if not name]
    data = "\n".join(name.replace("\n", " ") for name in unstated).encode(_FORMATS_DEFAULT)

    problem = None
    try:
        text = decode(data, _FOR_NAMES.get(encoding or "", encoding), _WESTERN_NAMES)
        decoded = iter(text.content.split("\n"))
    except EncodingError:
        decoded = iter(unstated)
        example = next(name for name in unstated if not name.isascii())
        problem = (
            f"its names, such as {example}, are garbled, since it does not state their encoding; "
            f"pack it with names in UTF-8, {ENCODING_REMEDY}"
        )
    return Names([name or next(decoded, "") for name in stated], problem)


def _stated_name(entry: ZipInfo) -> str | None:
    """WinRAR and Info-ZIP add the name in UTF-8, in a field of its own."""
    if entry.flag_bits & _UTF8_FLAG or entry.filename.isascii():
        return entry.filename

    fields = entry.extra
    while len(fields) >= 4:
        kind, size = struct.unpack_from("<HH", fields)
        content, fields = fields[4 : 4 + size], fields[4 + size :]
        if kind == _UNICODE_PATH_FIELD:
            checksum = struct.pack("<L", zlib.crc32(entry.orig_filename.encode(_FORMATS_DEFAULT)))
            if content[1:5] == checksum and b"\0" not in content[5:]:
                return content[5:].decode(errors="replace")
    return None
