"""Settings, read from `AGV_*` environment variables each time they are needed."""

import os
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from agenticvision.core.errors import AgenticVisionError

PerceiverName = Literal["network", "vlm", "second_opinion"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AGV_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("agenticvision"))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("agenticvision"))
    user: str | None = None
    role: Literal["admin", "member"] = "admin"
    confined: bool = False
    data_dirs: str = ""
    project: str | None = None
    ray: str | None = None
    token: SecretStr = SecretStr("")
    clerk_key: str | None = None
    clerk_url: str | None = None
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


def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name = f"AGV_{str(problem['loc'][0]).upper()}"
        raise AgenticVisionError(f"{name}={problem['input']}: {problem['msg']}.") from None
