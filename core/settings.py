"""Settings, from the `AGV_*` environment variables. A step reads them once, when it starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from agenticvision.core.errors import InvalidInputError
from agenticvision.core.problems import Problem

PerceiverName = Literal["network", "vlm", "second_opinion"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AGV_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("agenticvision"))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("agenticvision"))
    user: str | None = None
    role: Literal["admin", "member"] = "admin"
    confined: bool = False
    serves_team: bool | None = None
    data_dirs: str = ""
    project: str | None = None
    ray: str | None = None
    token: SecretStr = SecretStr("")
    clerk_key: str | None = None
    clerk_url: str | None = None
    torch_index: str = "https://download.pytorch.org/whl/cpu"  # As in scripts/install-torch.
    device: str | None = None
    full_precision: bool = False
    automatic_versions: int = Field(default=10, ge=1)
    max_archive_gb: float = Field(default=500, gt=0)
    min_long_side: int = Field(default=300, ge=1)
    perceiver: PerceiverName = "network"
    published_tools: bool = False
    llm_url: str | None = None
    llm_api_key: SecretStr = SecretStr("")
    llm_timeout: float = Field(default=60, gt=0)
    llm_model: str | None = None
    vision_model: str | None = None
    kaggle_url: str | None = None
    max_download_gb: float = Field(default=20, gt=0)

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return Path(os.path.abspath(path.expanduser()))


_fixed: ContextVar[Settings | None] = ContextVar("settings", default=None)
_VARIABLES = (
    *(f"AGV_{name.upper()}" for name in Settings.model_fields),
    # The default folders follow these.
    "HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
)


def settings() -> Settings:
    """Returns those that the running step began with, or else those of the environment."""
    if fixed := _fixed.get():
        return fixed
    variables = tuple(os.environ.get(name) for name in _VARIABLES)
    return _parse(variables)


@contextmanager
def fixed_settings() -> Iterator[None]:
    """Within it, changes to the environment do not change the settings."""
    token = _fixed.set(settings())
    try:
        yield
    finally:
        _fixed.reset(token)


@lru_cache(maxsize=1)
def _parse(variables: tuple[str | None, ...]) -> Settings:
    """`variables` only key the cache: pydantic reads the environment itself."""
    try:
        return Settings()
    except ValidationError as error:
        problem = Problem.first_of(error.errors())
        variable = f"AGV_{str(problem.place[0]).upper()}"
        raise InvalidInputError(f"{replace(problem, place=(variable,))}.") from None
