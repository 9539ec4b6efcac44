"""What runs on a Ray node: a worker, with the settings of the process that sent it."""

import os
import time
from dataclasses import dataclass

from agenticvision import __version__
from agenticvision.core.errors import UnavailableError
from agenticvision.core.settings import settings
from agenticvision.engine.video_worker import Part, Scan, VideoWorker
from agenticvision.engine.worker import SampleResult, Worker
from agenticvision.storage.database import Document
from agenticvision.storage.projects import Project, current_project, use_project
from agenticvision.storage.vectors import Extract, VectorStore

AnyWorker = Worker | VideoWorker

_PREFIX = "AGV_"
_LOCAL_VARIABLES = ("AGV_RAY", "AGV_CACHE", "AGV_TOKEN", "AGV_CLERK_KEY", "AGV_CLERK_URL")
_MODEL_KEY = "AGV_LLM_API_KEY"


@dataclass(frozen=True)
class BatchResult:
    """What an actor made of one batch.

    Attributes:
        vectors: An extract of each of the worker's stores, in the order of `stores_of`.
        seconds: How long the work took, which sets the size of the next batch.
    """

    samples: list[SampleResult]
    vectors: list[Extract]
    seconds: float


class WorkerActor:
    """It outlives a run, so that its models are loaded once."""

    def prepare(
        self, version: str, worker: AnyWorker, project: Project, variables: dict[str, str]
    ) -> None:
        """Takes on a run. The arguments are those of `arguments_to_prepare`."""
        if version != __version__:
            raise UnavailableError(f"A Ray node has AgenticVision {__version__}, not {version}.")
        if not project.manifest_path.exists():
            raise UnavailableError(f"A Ray node cannot see {project.folder}; share AGV_HOME.")

        for name in _our_variables():
            del os.environ[name]
        os.environ.update(variables)

        self._worker = worker
        self._project = project
        with use_project(project):
            worker.load()

    def run(self, samples: list[Document], known_vectors: list[Extract]) -> BatchResult:
        assert isinstance(self._worker, Worker)
        started_at = time.monotonic()
        stores = stores_of(self._worker)
        for store, extract in zip(stores, known_vectors, strict=True):
            store.merge(extract, replacing=True)

        results = []
        with use_project(self._project):
            for batch in self._worker.run(samples, threads=_has_several_cores()):
                results += batch

        vectors = [store.extract() for store in stores]
        return BatchResult(results, vectors, time.monotonic() - started_at)

    def begin_scan(self, scan: Scan) -> Part:
        assert isinstance(self._worker, VideoWorker)
        self._parts = self._worker.run([scan])
        return self.continue_scan()

    def continue_scan(self) -> Part:
        with use_project(self._project):
            return next(self._parts)


def arguments_to_prepare(worker: AnyWorker) -> tuple[str, AnyWorker, Project, dict[str, str]]:
    variables = {
        name: os.environ[name] for name in _our_variables() if name not in _LOCAL_VARIABLES
    }
    if not any(task.calls_endpoint for task in worker.tasks):
        variables.pop(_MODEL_KEY, None)
    variables["AGV_HOME"] = str(settings().home)
    return __version__, worker, current_project(), variables


def stores_of(worker: Worker) -> list[VectorStore]:
    """Returns the vector stores that the worker's tasks use, each once."""
    stores = (getattr(task, "store", None) for task in worker.tasks)
    return list(dict.fromkeys(store for store in stores if store is not None))


def _has_several_cores() -> bool:
    """An actor with a GPU gets its share of the node's cores, and any other actor gets one."""
    import ray

    return bool(ray.get_runtime_context().get_assigned_resources().get("CPU", 1) > 1)


def _our_variables() -> list[str]:
    return [name for name in os.environ if name.startswith(_PREFIX)]
