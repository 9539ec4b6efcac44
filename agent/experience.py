"""What exploration and use have shown about tools, and about the order in which to use them."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, permutations
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from agenticvision.agent.trace import Attempt
from agenticvision.core.errors import StorageError
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.problems import problem_in
from agenticvision.vision.kinds import Kind
from agenticvision.vision.restorers.tool import RestorationTool

SHIPPED = Path(__file__).with_name("experience.json")

_HEAD_START = 3  # Use must favour another choice this many times more to overrule exploration.
_TRIES_TO_GIVE_UP = 4
_FUTILE_SHARE = 0.15  # A move that wins less often than this is given up.


def situation(kinds: Iterable[Kind]) -> str:
    """Names a set of open subtasks, such as "haze+rain"."""
    return "+".join(sorted(kinds))


def order_key(first: Kind, second: Kind) -> str:
    """Names the order of two degradations, as `Experience.orders` does."""
    return f"{first}>{second}"


class Tally(BaseModel):
    """What exploration saw, where the clean photo is known.

    Attributes:
        gain: The sum, in dB, of how much closer the tries came to the clean photos.
    """

    tries: int = 0
    failures: int = 0
    gain: float = 0.0

    def add(self, failed: bool, gain: float) -> None:
        """Counts one more try."""
        self.tries += 1
        self.failures += failed
        self.gain = round(self.gain + gain, 2)

    @property
    def mean_gain(self) -> float:
        """The gain of an average try, in dB."""
        return self.gain / max(self.tries, 1)

    @property
    def promise(self) -> float:
        """The mean gain, less 1 dB for a sure failure: a failure costs further tool calls."""
        return self.mean_gain - self.failures / max(self.tries, 1)

    def __str__(self) -> str:
        return f"{self.mean_gain:+.1f} dB, failed {self.failures} of {self.tries} times"


class Move(NamedTuple):
    """A tool, tried while certain subtasks were open."""

    situation: str
    kind: Kind
    tool: str


class MoveRecord(NamedTuple):
    """What use saw of a move: how often it was tried, and how often it led to the result."""

    tries: int = 0
    wins: int = 0


def lessons(attempts: Iterable[Attempt], steps: Sequence[str]) -> list[tuple[Move, bool]]:
    """Returns each move of one image's search, and whether it led to the result."""
    outcomes = []
    for attempt in attempts:
        move = Move(attempt.situation, attempt.kind, attempt.tool)
        path = (*attempt.after, attempt.tool)
        led_to_result = path == tuple(steps[: len(path)])
        outcomes.append((move, led_to_result))
    return outcomes


class Experience(BaseModel):
    """What is known of each tool and order, and the choices that follow from it.

    Attributes:
        tools: What exploration saw, by the tool's name.
        orders: By "first>second": two degradations that were treated in that order.
        moves: What use has added. It is stored apart, image by image.
    """

    format: int = FORMAT
    tools: dict[str, Tally] = {}
    orders: dict[str, Tally] = {}
    moves: dict[Move, MoveRecord] = Field(default={}, exclude=True)

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Experience":
        """Reads what an exploration found. The default is the one that comes with the package."""
        try:
            experience = cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise StorageError(
                f"{path} is damaged ({problem_in(error)}); delete it, or explore again."
            ) from None

        require_readable(experience.format, str(path))
        return experience

    def as_json(self) -> bytes:
        """Returns the file that `load` reads."""
        return self.model_dump_json(indent=1).encode() + b"\n"

    def of_order(self, first: Kind, second: Kind) -> Tally:
        """Returns what exploration saw of treating `first` before `second`."""
        return self.orders.get(order_key(first, second), Tally())

    def shortfall(self, tool: RestorationTool, rivals: Iterable[RestorationTool]) -> float:
        """Returns by how many dB the best rival promises more, or 0 for a tool never explored."""
        if tool.name not in self.tools:
            return 0.0

        promises = [self.tools[rival.name].promise for rival in rivals if rival.name in self.tools]
        return max(promises) - self.tools[tool.name].promise

    def rank(
        self, tools: Sequence[RestorationTool], todo: Collection[Kind] = ()
    ) -> list[RestorationTool]:
        """Sorts tools, the most promising first.

        A user who adds a tool wants it used, so new ones lead until they have had their tries.
        """

        def is_explored(tool: RestorationTool) -> bool:
            return tool.name in self.tools

        by_exploration = sorted(
            tools, key=lambda tool: (is_explored(tool), self.shortfall(tool, tools))
        )

        def wins(tool: RestorationTool) -> float:
            record = self._record(todo, tool)
            if not is_explored(tool) and record.tries < _TRIES_TO_GIVE_UP:
                return float("inf")
            head_start = _HEAD_START if tool is by_exploration[0] else 0
            return record.wins + head_start

        return sorted(by_exploration, key=wins, reverse=True)

    def schedule(self, kinds: Iterable[Kind]) -> list[Kind]:
        """Returns the order that has gone best. It does not depend on the order given."""
        todo = sorted(kinds)
        by_exploration = self._best_explored_order(todo)

        def wins(kind: Kind) -> int:
            head_start = _HEAD_START if kind == by_exploration[0] else 0
            return self.wins_when_first(todo, kind) + head_start

        return sorted(by_exploration, key=wins, reverse=True)

    def wins_when_first(self, todo: Collection[Kind], kind: Kind) -> int:
        """Returns how often starting with `kind` led to the result, with these subtasks open."""
        current_situation = situation(todo)
        return sum(
            record.wins
            for move, record in self.moves.items()
            if move.situation == current_situation and move.kind == kind
        )

    def is_futile(self, todo: Collection[Kind], tool: RestorationTool) -> bool:
        """Returns whether use has shown the tool hardly ever to help with these subtasks open."""
        record = self._record(todo, tool)
        return record.tries >= _TRIES_TO_GIVE_UP and record.wins < _FUTILE_SHARE * record.tries

    def _best_explored_order(self, kinds: Sequence[Kind]) -> tuple[Kind, ...]:
        """Returns the order whose pairs, added up, promise most."""
        promises = {pair: self.of_order(*pair).promise for pair in permutations(kinds, 2)}

        def promise(order: tuple[Kind, ...]) -> float:
            return sum(promises[pair] for pair in combinations(order, 2))

        return max(permutations(kinds), key=promise)

    def _record(self, todo: Collection[Kind], tool: RestorationTool) -> MoveRecord:
        move = Move(situation(todo), tool.kind, tool.name)
        return self.moves.get(move, MoveRecord())
