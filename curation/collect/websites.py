"""Has a browser-use agent fetch from a site. It needs an older `openai`, and so lives apart."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

import psutil

from agenticvision.core.access import require_administrator
from agenticvision.core.errors import SampleError, UnavailableError
from agenticvision.core.llm import LanguageModel
from agenticvision.core.settings import settings
from agenticvision.curation.collect.site_rules import USER_AGENT, RefusedError
from agenticvision.curation.collect.site_visit import Visit
from agenticvision.curation.collect.source import UNKNOWN_LICENCE, Candidate, Fetched, SourceError

_REQUIREMENT = "browser-use==0.11.13"
_UNDECLARED_REQUIREMENT = "pydantic-settings"  # browser-use imports it, and does not ask for it.
_AGENT_SCRIPT = Path(__file__).with_name("browser_agent.py")
_SECONDS_TO_EXIT = 10
_LONGEST_MESSAGE = 200


def install_browser_agent() -> Path:
    """Makes the agent's own Python environment, and returns its folder."""
    environment = _python().parents[1]
    create = [sys.executable, "-m", "venv", str(environment)]
    pip = [str(_python()), "-I", "-m", "pip"]
    install = [*pip, "install", "--quiet", _REQUIREMENT, _UNDECLARED_REQUIREMENT]

    for command in (create, install):
        if subprocess.run(command).returncode:
            raise UnavailableError(f"{_REQUIREMENT} could not be installed; see the lines above.")
    return environment


class Site:
    """A web site, on which a language model steers a browser."""

    def __init__(self, url: str) -> None:
        require_administrator("have a browser fetch from a site")
        if not _python().exists():
            raise UnavailableError("Fetching from a site needs `agv setup --browser`.")
        self._url = url
        self._model = LanguageModel()

    def search(self, query: str) -> Iterator[Candidate]:
        yield Candidate(self._url, self._url, self._url, UNKNOWN_LICENCE, size_bytes=None)

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> Fetched:
        try:
            visit = Visit(self._url, folder, count)
            visit.rules.require_allowed(self._url)
        except RefusedError as error:
            raise SourceError(f"It is not visited, because {error}.") from None

        folder.mkdir(parents=True, exist_ok=True)
        request = {
            "url": self._url,
            "query": query,
            "count": count,
            "folder": str(folder),
            "user_agent": USER_AGENT,
        }
        our_end, its_end = Pipe()
        pipe = its_end.fileno()
        command = [str(_python()), "-I", str(_AGENT_SCRIPT), json.dumps(request), str(pipe)]

        with our_end, tempfile.TemporaryDirectory() as home, open(Path(home, "log"), "w+b") as log:
            with its_end:
                agent = psutil.Popen(
                    command, env=_variables(home), cwd=home, stdout=log, stderr=log, pass_fds=[pipe]
                )
            exit_code = self._serve(agent, our_end, visit)

            has_outcome = visit.problems or any(folder.iterdir())
            if exit_code or not has_outcome:
                log.seek(0)
                output = log.read().decode(errors="replace")
                last_line = output.strip().rpartition("\n")[2][:_LONGEST_MESSAGE]
                raise SourceError(f"The browser's agent fetched nothing: {last_line}")
        return Fetched(problems=list(visit.problems.values()))

    def _serve(self, agent: psutil.Popen, pipe: Connection, visit: Visit) -> int:
        """Answers the agent's questions, and returns its exit code.

        An agent that runs out of time is stopped, and its files count.
        """
        try:
            with suppress(EOFError, ConnectionError):  # The agent has finished.
                while visit.has_time:
                    visit.report_progress()
                    if pipe.poll(timeout=1):
                        answer = self._answer(json.loads(pipe.recv_bytes()), visit)
                        pipe.send_bytes(json.dumps(answer).encode())
            return int(agent.wait(timeout=_SECONDS_TO_EXIT))
        except psutil.TimeoutExpired:
            return 0
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in (*agent.children(recursive=True), agent):
                    process.kill()

    def _answer(self, question: dict[str, Any], visit: Visit) -> object:
        match question.pop("about"):
            case "request":
                return visit.seconds_before(**question)
            case "photos":
                return visit.save_photos(**question)
            case _:
                return self._ask_model(**question)

    def _ask_model(self, messages: list[Any], schema: Any) -> dict[str, str]:
        """The agent may try again after a bad reply. A fault of the set-up ends the visit."""
        try:
            return {"text": self._model.continue_chat(messages, schema)}
        except SampleError as error:
            return {"error": str(error)}


def _python() -> Path:
    return settings().cache / "browser-use" / "bin" / "python"


def _variables(home: str) -> dict[str, str]:
    """A page can talk the agent into anything, so it gets no key, not even its model's."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": home,
        "ANONYMIZED_TELEMETRY": "false",
        "BROWSER_USE_VERSION_CHECK": "false",
    }
