"""Model weights as data: where they come from, how they are checked, and their licence."""

import hashlib
import sys
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException
from pathlib import Path

from agenticvision.core.errors import WeightsUnavailableError, first_line
from agenticvision.core.settings import settings

BUNDLED_FOLDER = Path(__file__).resolve().parents[1] / "vision" / "weights"

_OFFLINE_CACHE = Path(sys.prefix, "share", "agenticvision", "models", "hub")
_HUB_WEIGHTS_FILE = "model.safetensors"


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
        """An offline bundle's cache, if that has this model. None stands for the hub's own."""
        is_in_bundle = any(_OFFLINE_CACHE.glob(f"*/snapshots/{self.revision}"))
        return _OFFLINE_CACHE if is_in_bundle else None

    def fetch(self) -> Path:
        """Returns the model's folder in the hub's cache, downloaded first if need be."""
        for file in self.other_files:
            self._download(file)
        weights = self._download(_HUB_WEIGHTS_FILE)

        if checksum(weights) != self.sha256:
            all_revisions = weights.parents[2]
            raise WeightsUnavailableError(
                f"The weights of {self.name} are damaged; delete {all_revisions} "
                "to download them again."
            )
        return weights.parent

    def _download(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            path = hf_hub_download(self.name, file, revision=self.revision, cache_dir=self.cache)
        except Exception as error:  # The hub passes on whatever its HTTP client raises.
            remedy = "connect to huggingface.co, or pass a folder that holds the model as `model`"
            raise unavailable(self.name, error, remedy) from error
        return Path(path)


@dataclass(frozen=True)
class WebWeights:
    """A file on the web. `sha256` is None where its authors have published none."""

    url: str
    licence: str
    sha256: str | None = None

    def fetch(self) -> Path:
        """Returns the file in our cache, downloaded first if need be."""
        path = settings().cache / "weights" / self.url.rpartition("/")[2]
        if not path.exists():
            from torch.hub import download_url_to_file

            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                download_url_to_file(self.url, str(path), self.sha256)
            except (OSError, RuntimeError, HTTPException) as error:
                raise unavailable(path.name, error, f"download {self.url} to {path}") from error

        if self.sha256 and checksum(path) != self.sha256:
            raise WeightsUnavailableError(f"{path} is damaged; delete it to download it again.")
        return path


def unavailable(name: str, error: BaseException, remedy: str) -> WeightsUnavailableError:
    cause = first_line(error).split(". ")[0]
    return WeightsUnavailableError(f"The weights of {name} cannot be had ({cause}); {remedy}.")


def checksum(path: Path) -> str:
    """Returns a file's SHA-256. A file that has not changed is read only once."""
    status = path.stat()
    return _checksum(path, status.st_size, status.st_mtime_ns)


@cache
def _checksum(path: Path, size: int, modified: int) -> str:
    """`size` and `modified` only key the cache."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def identify(model: str) -> str:
    """Tells models apart: a local one by what its files hold, any other by its name."""
    path = Path(model).expanduser()
    if not path.exists():
        return model

    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    checksums = "".join(map(checksum, files))
    digest = hashlib.sha256(checksums.encode()).hexdigest()
    return f"{path.name}@{digest[:12]}"


def bundled(name: str) -> Path:
    return BUNDLED_FOLDER / name
