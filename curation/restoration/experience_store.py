"""A project's experience: what was explored, and what its runs have taught."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from agenticvision.agent.experience import Experience, Move, MoveRecord
from agenticvision.core.errors import StorageError
from agenticvision.core.files import write_atomically
from agenticvision.core.records import transaction_in
from agenticvision.engine.rehearsal import is_rehearsal
from agenticvision.storage.projects import Project
from agenticvision.storage.samples import in_chunks

_LATEST_MOVES = 20_000  # Older ones are forgotten, so that experience follows the footage.
_IMAGES_PER_WRITE = 1000
_TABLES = (
    "CREATE TABLE IF NOT EXISTS moves (image, situation, kind, tool, won);"
    "CREATE INDEX IF NOT EXISTS by_image ON moves (image);"
)


Lessons = list[tuple[Move, bool]]
"""The moves of one image's search, each with whether it led to the result."""


class Memory:
    """Reads and writes a project's experience."""

    def __init__(self, project: Project) -> None:
        self._exploration_path = project.explored
        self._moves_path = project.used

    def recall(self) -> Experience:
        """Returns the shipped experience, overlaid with the project's own."""
        shipped = Experience.load()
        explored = self._read_exploration() or shipped
        with self._database() as database:
            rows = database.execute(
                "SELECT situation, kind, tool, count(*), sum(won) FROM moves GROUP BY 1, 2, 3"
            )
            moves = {
                Move(situation, kind, tool): MoveRecord(tries, wins)
                for situation, kind, tool, tries, wins in rows
            }
        return Experience(
            tools=shipped.tools | explored.tools,
            orders=shipped.orders | explored.orders,
            moves=moves,
        )

    def keep_exploration(self, experience: Experience) -> None:
        write_atomically(self._exploration_path, experience.as_json())

    def learn(self, lessons_by_image: Iterable[tuple[str, Lessons]]) -> None:
        """Takes images' hashes with their lessons, which replace earlier ones of the same image."""
        if is_rehearsal():
            return
        for chunk in in_chunks(lessons_by_image, _IMAGES_PER_WRITE):
            latest = dict(chunk)
            rows = [(image, *move, won) for image, moves in latest.items() for move, won in moves]
            with self._database() as database:
                database.executemany("DELETE FROM moves WHERE image = ?", zip(latest))
                database.executemany("INSERT INTO moves VALUES (?, ?, ?, ?, ?)", rows)
                database.execute(
                    "DELETE FROM moves WHERE rowid IN "
                    "(SELECT rowid FROM moves ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                    [_LATEST_MOVES],
                )

    def forget_tool(self, name: str) -> None:
        with self._database() as database:
            database.execute("DELETE FROM moves WHERE tool = ?", [name])

        explored = self._read_exploration()
        if explored:
            explored.tools.pop(name, None)
            self.keep_exploration(explored)

    def _read_exploration(self) -> Experience | None:
        path = self._exploration_path
        return Experience.load(path) if path.exists() else None

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with transaction_in(self._moves_path, _TABLES) as database:
                yield database
        except sqlite3.DatabaseError as error:
            raise StorageError(
                f"{self._moves_path} is unusable ({error}); "
                "delete it to have the agent learn afresh."
            ) from error
