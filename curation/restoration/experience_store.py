"""A project's experience: what was explored, and what its runs have taught."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from agenticvision.agent.experience import Experience, Move, MoveRecord
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import write_atomically
from agenticvision.core.records import transaction_in
from agenticvision.storage.projects import Project

_LATEST_MOVES = 20_000  # Older ones are forgotten, so that experience follows the footage.
_IMAGES_PER_WRITE = 1000
_TABLES = (
    "CREATE TABLE IF NOT EXISTS moves (image, situation, kind, tool, won);"
    "CREATE INDEX IF NOT EXISTS by_image ON moves (image);"
)


class Memory:
    def __init__(self, project: Project) -> None:
        self._explored, self._used = project.explored, project.used

    def recall(self) -> Experience:
        shipped = Experience.load()
        own = Experience.load(self._explored) if self._explored.exists() else shipped
        with self._database() as database:
            rows = database.execute(
                "SELECT situation, kind, tool, count(*), sum(won) FROM moves GROUP BY 1, 2, 3"
            )
            moves = {Move(*row[:3]): MoveRecord(*row[3:]) for row in rows}
        return Experience(
            tools=shipped.tools | own.tools, orders=shipped.orders | own.orders, moves=moves
        )

    def keep_exploration(self, experience: Experience) -> None:
        write_atomically(self._explored, experience.as_json())

    def learn(self, lessons: Iterable[tuple[str, list[tuple[Move, bool]]]]) -> None:
        """Takes images' hashes with their moves. An image counts once, however often it is seen."""
        images = iter(lessons)
        while some := dict(islice(images, _IMAGES_PER_WRITE)):
            rows = [(image, *move, won) for image, moves in some.items() for move, won in moves]
            with self._database() as database:
                database.executemany("DELETE FROM moves WHERE image = ?", zip(some))
                database.executemany("INSERT INTO moves VALUES (?, ?, ?, ?, ?)", rows)
                database.execute(
                    "DELETE FROM moves WHERE rowid IN "
                    "(SELECT rowid FROM moves ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                    [_LATEST_MOVES],
                )

    def forget_tool(self, name: str) -> None:
        with self._database() as database:
            database.execute("DELETE FROM moves WHERE tool = ?", [name])
        if self._explored.exists():
            explored = Experience.load(self._explored)
            explored.tools.pop(name, None)
            self.keep_exploration(explored)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with transaction_in(self._used, _TABLES) as database:
                yield database
        except sqlite3.DatabaseError as error:
            raise AgenticVisionError(
                f"{self._used} is unusable ({error}); delete it to have the agent learn afresh."
            ) from error
