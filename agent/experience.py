"""What exploration has shown about tools, and about the order in which to use them."""

from collections.abc import Iterable
from itertools import combinations, permutations
from pathlib import Path

from pydantic import BaseModel

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.vision.kinds import Kind
from agenticvision.vision.restorers.tool import Tool

SHIPPED = Path(__file__).with_name("experience.json")


class Tally(BaseModel):
    """
    Attributes:
        gain: The sum, in dB, of how much closer the tries came to the clean photos.
    """

    tries: int = 0
    failures: int = 0
    gain: float = 0.0

    def add(self, failed: bool, gain: float) -> None:
        self.tries += 1
        self.failures += failed
        self.gain = round(self.gain + gain, 2)

    @property
    def promise(self) -> float:
        """The mean gain, less 2 dB for a sure failure: a failure costs further tool calls."""
        return (self.gain - 2 * self.failures) / (self.tries + 1)


class Experience(BaseModel):
    """
    Attributes:
        tools: By the tool's name.
        orders: By "first>second": two degradations that were treated in that order.
    """

    format: int = FORMAT
    tools: dict[str, Tally] = {}
    orders: dict[str, Tally] = {}

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Experience":
        experience = cls.model_validate_json(path.read_bytes())
        require_readable(experience.format, str(path))
        return experience

    def of_tool(self, name: str) -> Tally:
        return self.tools.setdefault(name, Tally())

    def of_order(self, first: Kind, second: Kind) -> Tally:
        return self.orders.setdefault(f"{first}>{second}", Tally())

    def rank(self, tools: Iterable[Tool]) -> list[Tool]:
        """The most promising first."""
        return sorted(tools, key=lambda tool: -self.of_tool(tool.name).promise)

    def schedule(self, kinds: Iterable[Kind]) -> list[Kind]:
        """The order whose pairs have gone best. It does not depend on the order given."""
        names = sorted(kinds)
        promise = {pair: self.of_order(*pair).promise for pair in permutations(names, 2)}
        best = max(
            permutations(names),
            key=lambda order: sum(map(promise.__getitem__, combinations(order, 2))),
        )
        return list(best)
