"""Has a browser-use agent fetch from a site. It needs an older `openai`, and so lives apart."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from agenticvision.core.access import require_administrator
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.llm import LanguageModel
from agenticvision.core.settings import settings
from agenticvision.curation.collect.downloads import SourceError
from agenticvision.curation.collect.source import UNKNOWN_LICENCE, Candidate
from agenticvision.engine import progress

_REQUIREMENT = "browser-use==0.11.13"
_AGENT = Path(__file__).with_name("browser_agent.py")
_LONGEST_VISIT = 1800  # Seconds.


def _python() -> Path:
    return settings().cache / "browser-use" / "bin" / "python"


def install_browser_agent() -> Path:
    environment = _python().parents[1]
    pip = [str(_python()), "-I", "-m", "pip", "install", "--quiet", _REQUIREMENT]
    pip.append("pydantic-settings")  # It imports this, and does not declare it.
    for command in ([sys.executable, "-m", "venv", str(environment)], pip):
        if subprocess.run(command).returncode:
            raise AgenticVisionError(f"{_REQUIREMENT} could not be installed; see the lines above.")
    return environment


class Site:
    def __init__(self, url: str) -> None:
        require_administrator("have a browser fetch from a site")
        if not _python().exists():
            raise AgenticVisionError("Fetching from a site needs `agv setup --browser`.")
        self._url, self._model = url, LanguageModel().name

    def search(self, query: str) -> Iterator[Candidate]:
        yield Candidate(self._url, self._url, self._url, UNKNOWN_LICENCE, None)

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        order = {"url": self._url, "query": query, "count": count, "folder": str(folder)}
        order |= {"model": self._model, "endpoint": settings().llm_url}
        with tempfile.TemporaryDirectory() as home, open(Path(home, "log"), "w+b") as log:
            # A page can talk the agent into anything, so it gets no key but its model's.
            environment = {
                "PATH": os.environ["PATH"],
                "HOME": home,
                "AGV_LLM_API_KEY": settings().llm_api_key.get_secret_value() or "none",
                "ANONYMIZED_TELEMETRY": "false",
                "BROWSER_USE_VERSION_CHECK": "false",
            }
            command = [str(_python()), "-I", str(_AGENT), json.dumps(order)]
            agent = psutil.Popen(command, env=environment, cwd=home, stdout=log, stderr=log)
            if _wait_for(agent, folder) or not any(folder.iterdir()):
                log.seek(0)
                said = log.read().decode(errors="replace").strip().rpartition("\n")[2][:200]
                said = said.replace(environment["AGV_LLM_API_KEY"], "…")
                raise SourceError(f"The browser's agent fetched nothing: {said}")


def _wait_for(agent: psutil.Popen, folder: Path) -> int:
    try:
        for _ in range(_LONGEST_VISIT):
            progress.report_status(f"Browsing: {len(os.listdir(folder))} files so far")
            with suppress(psutil.TimeoutExpired):
                return int(agent.wait(1))
        return 0
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in (*agent.children(recursive=True), agent):
                each.kill()
