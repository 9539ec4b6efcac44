"""Has a dataset's versions follow its files to their new place.

A version that named the old place could be neither exported nor backed up, and checking it out
would bring dead paths back.
"""

import os
from functools import lru_cache
from pathlib import Path

from agenticvision.curation.ingest.readers.image_names import shared_ending
from agenticvision.engine.edit import Edit
from agenticvision.storage.history import History
from agenticvision.storage.named_files import with_texts_changed

_RECIPE_KEY = "moved_folders"
_MOST_FOLDERS = 100  # They are kept in the run's record. The moves of further ones are by file.


class Moves:
    """Where files have gone, as learnt from the samples that one ingest has followed.

    A moved folder also stands for the files in it that only earlier versions name.
    """

    def __init__(self, edit: Edit) -> None:
        self._edit = edit
        self._files: dict[str, str] = {}
        # A killed ingest has already moved some samples, which the next one does not notice.
        self._folders = [(old, new) for old, new in edit.recipe.get(_RECIPE_KEY, [])]

    def note(self, old_path: str, new_path: str) -> None:
        folders = moved_folder(Path(old_path), Path(new_path))
        pair = folders and (str(folders[0]), str(folders[1]))
        if pair in self._folders:
            return

        if pair and len(self._folders) < _MOST_FOLDERS:
            self._folders.append(pair)
            self._edit.record_now(**{_RECIPE_KEY: self._folders})
        else:
            self._files[old_path] = new_path

    def apply_to_versions(self) -> None:
        if self._files or self._folders:
            new_place = lru_cache(maxsize=1024)(self._new_place)
            History(self._edit.dataset).rewrite(
                lambda stored: with_texts_changed(stored, new_place)
            )

    def _new_place(self, text: str) -> str:
        """Any text that is not the path of a file that has moved stays as it is."""
        if text in self._files:
            return self._files[text]

        for old_folder, new_folder in self._folders:
            prefix = os.path.join(old_folder, "")
            if text.startswith(prefix) and not os.path.lexists(text):
                moved = os.path.join(new_folder, text.removeprefix(prefix))
                if os.path.isfile(moved):
                    return moved
        return text


def moved_folder(old_path: Path, new_path: Path) -> tuple[Path, Path] | None:
    """Returns where the two paths part, from their ends. None if the file's own name differs."""
    depth = min(shared_ending(old_path, new_path), len(old_path.parents), len(new_path.parents))
    if not depth:
        return None
    return old_path.parents[depth - 1], new_path.parents[depth - 1]
