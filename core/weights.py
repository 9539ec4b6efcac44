"""Model weights as data: where they come from, how they are checked, and their licence."""

import hashlib
import logging
import sys
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException
from pathlib import Path

from agenticvision.core.errors import WeightsUnavailableError, first_line
from agenticvision.core.settings import settings

logger = logging.getLogger(__name__)

BUNDLED_FOLDER = Path(__file__).resolve().parents[1] / "vision" / "weights"


@dataclass(frozen=True)
class HubWeights:
    """One revision of a model on the Hugging Face hub. `sha256` is that of model.safetensors."""

    name: str
    revision: str
    sha256: str
    licence: str
    other_files: tuple[str, ...] = ()

    @property
    def cache(self) -> Path | None:
        """That of an offline bundle, if it has this model. None is the hub's usual one."""
        brought = Path(sys.prefix, "share", "agenticvision", "models", "hub")
        return brought if any(brought.glob(f"*/snapshots/{self.revision}")) else None

    def fetch(self) -> Path:
        """The model's folder in the hub's cache, downloaded first if need be."""
        from huggingface_hub import hf_hub_download

        try:
            for file in (*self.other_files, "model.safetensors"):
                path = Path(
                    hf_hub_download(self.name, file, revision=self.revision, cache_dir=self.cache)
                )
        except Exception as error:  # The hub passes on whatever its HTTP client raises.
            raise unavailable(
                self.name,
                error,
                "connect to huggingface.co, or pass a folder that holds the model as `model`",
            ) from error
        if checksum(path) != self.sha256:
            raise WeightsUnavailableError(
                f"The weights of {self.name} are damaged; delete {path.parents[2]} "
                "to download them again."
            )
        return path.parent


@dataclass(frozen=True)
class WebWeights:
    """A file on the web. `sha256` is None where its authors have published none."""

    url: str
    licence: str
    sha256: str | None = None

    def fetch(self) -> Path:
        """The file in our cache, downloaded first if need be."""
        path = settings().cache / "weights" / self.url.rpartition("/")[2]
        if not path.exists():
            from torch.hub import download_url_to_file

            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                download_url_to_file(self.url, str(path), self.sha256)
            except (OSError, RuntimeError, HTTPException) as error:
                raise unavailable(path.name, error, f"download {self.url} to {path}") from error
        if self.sha256 not in (None, checksum(path)):
            raise WeightsUnavailableError(f"{path} is damaged; delete it to download it again.")
        return path


def unavailable(name: str, error: BaseException, remedy: str) -> WeightsUnavailableError:
    cause = first_line(error).split(". ")[0]
    return WeightsUnavailableError(f"The weights of {name} cannot be had ({cause}); {remedy}.")


def checksum(path: Path) -> str:
    status = path.stat()
    return _checksum(path, status.st_size, status.st_mtime_ns)


@cache
def _checksum(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def identify(model: str) -> str:
    """Tells models apart: a local one by what its files hold, any other by its name."""
    path = Path(model).expanduser()
    if not path.exists():
        return model
    files = sorted(file for file in path.iterdir() if file.is_file()) if path.is_dir() else [path]
    digest = hashlib.sha256("".join(map(checksum, files)).encode()).hexdigest()
    return f"{path.name}@{digest[:12]}"


def bundled(name: str) -> Path:
    return BUNDLED_FOLDER / name
