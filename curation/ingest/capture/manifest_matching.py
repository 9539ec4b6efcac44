"""Finds the file that each row of a manifest means."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple
from unicodedata import normalize

from agenticvision.curation.ingest.capture.guesses import Named
from agenticvision.curation.ingest.capture.manifest import Entry, Manifest


@dataclass
class Matches:
    """The entry of each file, the rows that fit no file, and those that fit several."""

    entries: dict[Path, Entry] = field(default_factory=dict)
    unused: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class _Fit(NamedTuple):
    """`closeness` counts the parts of the path that agree, from its end."""

    closeness: int
    entry: Entry


def match_rows(manifest: Manifest, files: Iterable[tuple[Path, Named]]) -> Matches:
    """A row gives the end of a path, with any case and either slash, and may lack the suffix."""
    wanted = {_parts(entry.name)[-1] for entry in manifest.entries}
    namesakes: dict[str, dict[Path, Named]] = defaultdict(dict)
    for path, file in files:
        for name in _names_of(file) & wanted:
            namesakes[name][path] = file

    matches = Matches()
    fits: dict[Path, list[_Fit]] = defaultdict(list)
    for entry in manifest.entries:
        candidates = namesakes.get(_parts(entry.name)[-1], {})
        closeness, paths = _best_files(entry, candidates, manifest.path.parent)
        if len(paths) == 1:
            fits[paths[0]].append(_Fit(closeness, entry))
        elif paths:
            matches.problems.append(
                f"line {entry.line}: {entry.name} fits {len(paths)} files; give its folder too"
            )
        else:
            matches.unused.append(entry)

    for path, rivals in fits.items():
        _settle(path, rivals, matches)
    return matches


def _settle(path: Path, rivals: list[_Fit], matches: Matches) -> None:
    best = max(fit.closeness for fit in rivals)
    first, *others = (fit.entry for fit in rivals if fit.closeness == best)
    matches.unused += (fit.entry for fit in rivals if fit.closeness < best)

    said = first.reading, first.zone
    if other := next((entry for entry in others if (entry.reading, entry.zone) != said), None):
        matches.problems.append(f"lines {first.line} and {other.line} disagree on {first.name}")
    else:
        matches.entries[path] = first


def _best_files(
    entry: Entry, candidates: Mapping[Path, Named], beside: Path
) -> tuple[int, list[Path]]:
    closeness = {path: _closeness(entry.name, file) for path, file in candidates.items()}
    best = max(closeness.values(), default=0)
    paths = [path for path in candidates if best and closeness[path] == best]

    # Cameras that record at the same times give their files the same names.
    own = beside.joinpath(*PureWindowsPath(entry.name).parts)
    camera = (entry.reading.camera or "").casefold()
    of_camera = [path for path in paths if camera in _parts(candidates[path].path)]
    return best, [path for path in paths if path == own] or of_camera or paths


def _closeness(name: str, file: Named) -> int:
    """Is 0 if they are different files. The row may have been written on another machine."""
    stated, actual = _parts(name)[-2::-1], _parts(file.path)[-2::-1]
    shared = 0
    while shared < min(len(stated), len(actual)) and stated[shared] == actual[shared]:
        shared += 1

    is_from_elsewhere = shared >= file.depth and (shared or PureWindowsPath(name).root)
    return shared + 1 if shared == len(stated) or is_from_elsewhere else 0


def _names_of(file: Named) -> set[str]:
    """A spreadsheet takes the name 083000 for a number, and drops its zero."""
    name = PurePosixPath(_parts(file.path)[-1])
    return {name.name, name.stem, name.stem.lstrip("0") if name.stem.isdigit() else name.stem}


def _parts(path: str) -> list[str]:
    parts = normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".", "..")] or [""]
