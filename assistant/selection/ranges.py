"""The ranges of numbers, dates and times of day by which a scope picks."""

from datetime import datetime, time, timedelta
from typing import Self

from pydantic import BaseModel, ConfigDict, NaiveDatetime, field_validator, model_validator

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_ONE_DAY = timedelta(days=1)


class Range(BaseModel):
    """A range of numbers. A plain number stands for just that number.

    An image or a box that has no such number is in no range.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_number(cls, given: object) -> object:
        return {"at_least": given, "at_most": given} if isinstance(given, int | float) else given

    @model_validator(mode="after")
    def _require_limit(self) -> Self:
        if not self.limits:
            raise ValueError("it needs above, at_least, below or at_most")
        return self

    @property
    def limits(self) -> dict[str, float]:
        """The limits that are given, by name."""
        return {name: limit for name, limit in self if limit is not None}

    def in_words(self, unit: str = "", above: str = "over", below: str = "under") -> str:
        """Returns words such as "under 10 px"."""
        if self.at_least is not None and self.at_least == self.at_most:
            return f"exactly {self.at_least:g}{unit}"
        words = {"above": above, "at_least": "at least", "below": below, "at_most": "at most"}
        return " and ".join(f"{words[name]} {limit:g}{unit}" for name, limit in self.limits.items())


class Period(BaseModel):
    """The time from `since` up to, but not including, `before`. A date stands for its midnight."""

    model_config = ConfigDict(extra="forbid")

    since: NaiveDatetime | None = None
    before: NaiveDatetime | None = None

    @model_validator(mode="after")
    def _require_limit(self) -> Self:
        if not (self.since or self.before):
            raise ValueError("it needs since or before")
        return self

    def __str__(self) -> str:
        if self.since and self.before and self.since.time() == self.before.time() == time.min:
            last_day = self.before - _ONE_DAY
            if last_day == self.since:
                return f"on {_moment(self.since)}"
            return f"from {_moment(self.since)} to {_moment(last_day)}"

        if self.since and self.before and self.before - self.since < _ONE_DAY:
            next_day = " the next day" if self.before.date() > self.since.date() else ""
            end = f"{self.before:%H:%M}{next_day}" if self.before.time() > time.min else "midnight"
            day = _moment(datetime.combine(self.since, time.min))
            return f"on {day} between {self.since:%H:%M} and {end}"

        since = [f"from {_moment(self.since)} on"] if self.since else []
        before = [f"before {_moment(self.before)}"] if self.before else []
        return " and ".join(since + before)


class Hours(BaseModel):
    """The part of each day from `since` up to `before`. It may pass midnight."""

    model_config = ConfigDict(extra="forbid")

    since: time | None = None
    before: time | None = None

    @field_validator("since", "before", mode="before")
    @classmethod
    def _refuse_number(cls, given: object) -> object:
        if isinstance(given, int | float):  # YAML reads a bare 21:00 as the number 1260.
            raise ValueError('write a time in quotes, such as "21:00"')
        return given

    @model_validator(mode="after")
    def _require_limit(self) -> Self:
        if self.since is None and self.before is None:
            raise ValueError("it needs since or before")
        return self

    def __str__(self) -> str:
        if self.since is None:
            return f"before {self.before:%H:%M}"
        if self.before is None:
            return f"between {self.since:%H:%M} and midnight"
        return f"between {self.since:%H:%M} and {self.before:%H:%M}"


def _moment(moment: datetime) -> str:
    day = f"{moment.day} {moment:%B %Y}"
    return day if moment.time() == time.min else f"{day}, {moment:%H:%M}"
