"""A conversation with the assistant, which any process can pick up again."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from fiftyone.core.collections import SampleCollection
from filelock import FileLock, Timeout

from agenticvision.assistant.conversation.turns import StoredView, Turn, TurnStep
from agenticvision.assistant.planning.memory import store
from agenticvision.assistant.plans import Plan
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.identity import author, working_via
from agenticvision.storage import database
from agenticvision.storage.projects import use_project_of

ConversationState = Literal["done", "failed", "waiting", "running", "interrupted"]


class Conversation:
    """Its methods return when the assistant is done, or needs an approval.

    Give the `id` of an earlier one to go on with it.
    """

    def __init__(self, samples: SampleCollection | str, id: str | None = None) -> None:
        self.samples = database.load_dataset(samples) if isinstance(samples, str) else samples
        self.id = id or uuid.uuid4().hex[:12]
        if id and id not in dict(conversations_on(self.samples)):
            raise AgenticVisionError(f"You have no conversation {id} on this dataset.")

    @property
    def turns(self) -> list[Turn]:
        with self._graph() as (graph, config):
            state = graph.get_state(config).values
        return (
            [Turn.model_validate(each) for each in [*state["earlier"], state["turn"]]]
            if state
            else []
        )

    @property
    def state(self) -> ConversationState:
        try:
            with self._lock():
                turns = self.turns
        except Timeout:
            return "running"
        if turns and turns[-1].task and turns[-1].task.status == "waiting":
            return "waiting"
        if turns and turns[-1].answer is None:
            return "interrupted"
        failed = turns and (
            turns[-1].plan is None or any(t.status == "failed" for t in turns[-1].tasks)
        )
        return "failed" if failed else "done"

    @property
    def pending(self) -> TurnStep | None:
        """The step that awaits approval, with its `preview`."""
        return self.turns[-1].task if self.state == "waiting" else None

    @property
    def answer(self) -> str | None:
        return turns[-1].answer if (turns := self.turns) else None

    def say(
        self, request: str | Plan, deep: bool = False, outside: bool = False, approve: bool = False
    ) -> "Conversation":
        """A plan is approved by passing it. An unfinished turn is given up."""
        if self.state == "waiting":
            self._reply("stop")
        earlier, plan = self.turns, request if isinstance(request, Plan) else None
        turn = Turn(
            request=plan.request if plan else str(request).strip(),
            samples=StoredView.of(self.samples),
            found=earlier[-1].found if earlier else None,
            plan=plan,
            approved=approve or plan is not None,
            deep=deep,
            outside=outside,
        )
        self.begin(turn.request)
        dumped = [each.model_dump(mode="json") for each in (*earlier, turn)]
        return self._run({"earlier": dumped[:-1], "turn": dumped[-1], "reply": None})

    def begin(self, title: str) -> None:
        """Lists it among the user's, if it is not yet."""
        owner = str(database.dataset_id(database.dataset_of(self.samples)))
        with use_project_of(self.samples), store() as stored:
            row = self.id, owner, author(), title[:100]
            stored.execute("INSERT OR IGNORE INTO conversations VALUES (?, ?, ?, ?)", row)

    def approve(self, everything: bool = False) -> "Conversation":
        """With `everything`, also the steps that are planned after it."""
        return self._reply("approve_all" if everything else "approve")

    def deny(self) -> "Conversation":
        """Leaves this step out, and goes on with the rest."""
        return self._reply("deny")

    def change(self, text: str) -> "Conversation":
        """Changes or replaces the step, in plain words. It then asks again."""
        return self._reply("change", text)

    def resume(self) -> "Conversation":
        """Goes on after its process has ended in the middle of a step."""
        return self._run(None) if self.state == "interrupted" else self

    def __str__(self) -> str:
        if not (turns := self.turns):
            return "Nothing has been said yet."
        turn = turns[-1]
        lines = [
            *turn.thoughts,
            *(f"{t.step} [{t.status}]\n{t.result}".strip() for t in turn.tasks),
        ]
        waiting = (
            f"It waits for approve(), deny() or change(text).\n{turn.task.preview}"
            if self.pending and turn.task
            else None
        )
        return "\n".join(filter(None, [*lines, turn.answer, waiting]))

    def _reply(self, verdict: str, text: str = "") -> "Conversation":
        from langgraph.types import Command

        if self.state != "waiting":
            raise AgenticVisionError("No step is waiting for approval.")
        return self._run(Command(resume={"verdict": verdict, "text": text}))

    def _run(self, start: Any) -> "Conversation":
        try:
            with (
                self._lock(timeout=2),
                self._graph() as (graph, config),
                working_via("the assistant"),
            ):
                graph.invoke(start, config, durability="sync")
        except Timeout:
            raise AgenticVisionError(
                "The assistant is still at work in this conversation."
            ) from None
        return self

    def _lock(self, timeout: float = 0.2) -> Any:
        """The system frees it when its process dies, which tells running from interrupted."""
        with use_project_of(self.samples) as project:
            (folder := project.conversations.with_name("locks")).mkdir(parents=True, exist_ok=True)
        return FileLock(folder / self.id, timeout=timeout)

    @contextmanager
    def _graph(self) -> Iterator[tuple[Any, Any]]:
        from langgraph.checkpoint.sqlite import SqliteSaver

        from agenticvision.assistant.conversation.graph import build

        with use_project_of(self.samples), store() as stored:
            config = {"configurable": {"thread_id": self.id}, "recursion_limit": 1000}
            yield build().compile(checkpointer=SqliteSaver(stored)), config


def conversations_on(samples: SampleCollection) -> list[tuple[str, str]]:
    """The id and first request of each of this user's, the newest first."""
    owner = str(database.dataset_id(database.dataset_of(samples)))
    with use_project_of(samples), store() as stored:
        query = "SELECT id, title FROM conversations WHERE dataset = ? AND author = ?"
        return stored.execute(f"{query} ORDER BY rowid DESC", [owner, author()]).fetchall()


def run(
    request_or_plan: str | Plan, samples: SampleCollection | str, approve: bool = False
) -> Conversation:
    """Carries out a plan, or plans a request and runs it up to the first step that needs approval.

    Passing a plan approves it, and so does `approve`. A step that fails raises its error.
    """
    conversation = Conversation(samples).say(request_or_plan, approve=approve)
    if conversation.state == "failed":
        raise AgenticVisionError(conversation.answer)
    return conversation
