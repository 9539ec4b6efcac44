"""A conversation with the assistant, which any process can pick up again."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self

from fiftyone.core.collections import SampleCollection
from filelock import BaseFileLock, FileLock, Timeout

from agenticvision.assistant.conversation.answering import with_reports
from agenticvision.assistant.conversation.listening import Decision, Reply
from agenticvision.assistant.conversation.replies import Meaning, understand
from agenticvision.assistant.conversation.turns import StoredView, Turn, TurnStep
from agenticvision.assistant.planning.memory import open_store
from agenticvision.assistant.plans import Plan
from agenticvision.core.errors import ConflictError, NotFoundError, StepFailedError
from agenticvision.core.identity import author, working_via
from agenticvision.core.telemetry import untraced
from agenticvision.storage.database import dataset_id, dataset_of, load_dataset
from agenticvision.storage.projects import use_project_of

ConversationState = Literal["done", "failed", "waiting", "running", "interrupted"]

_ID_LENGTH = 12
_LONGEST_TITLE = 100
_MOST_NODES_IN_A_RUN = 1000

# How long to wait for a conversation's lock, which a reader holds for a moment too.
_SECONDS_TO_WAIT_FOR_READING = 0.2
_SECONDS_TO_WAIT_FOR_RUNNING = 2.0


class Conversation:
    """A conversation with the assistant about a dataset or view.

    Its methods return when the assistant has finished or needs an approval. Each returns the
    conversation, so that calls can be chained. It is saved after every step, and another process
    can go on with it.

    Args:
        samples: The dataset or view that requests are about, or a dataset's name.
        id: The id of one of your earlier conversations on this dataset, to go on with it.

    Raises:
        NotFoundError: If you have no conversation with this id on the dataset.

    Example:
        talk = agv.Conversation(dataset).say("Remove the duplicates")
        if talk.pending:
            print(talk.pending.sentence)
            talk.approve()
        print(talk.answer)
    """

    def __init__(self, samples: SampleCollection | str, id: str | None = None) -> None:
        self.samples = load_dataset(samples) if isinstance(samples, str) else samples
        self.id = id or uuid.uuid4().hex[:_ID_LENGTH]
        if id and id not in dict(conversations_on(self.samples)):
            raise NotFoundError(f"You have no conversation {id} on this dataset.")

    @property
    def turns(self) -> list[Turn]:
        """Each request and what became of it, the oldest first."""
        with self._open_graph() as graph:
            state = graph.get_state(self._config()).values
        if not state:
            return []
        return [Turn.model_validate(stored) for stored in [*state["earlier"], state["turn"]]]

    @property
    def state(self) -> ConversationState:
        """How the last request stands.

        It is "running", "waiting" for an approval, "done", "failed", or "interrupted" if its
        process ended in the middle.
        """
        try:
            with self._lock(_SECONDS_TO_WAIT_FOR_READING):
                turns = self.turns
        except Timeout:
            return "running"
        return _state_of(turns[-1]) if turns else "done"

    @property
    def pending(self) -> TurnStep | None:
        """The step that awaits approval, with its `sentence`, `reason` and `preview`."""
        return self.turns[-1].task if self.state == "waiting" else None

    @property
    def answer(self) -> str | None:
        """What the assistant said last: at the end of a request, or to words typed meanwhile."""
        turn = next(reversed(self.turns), None)
        if turn is None:
            return None
        if turn.answer is None and turn.exchanges:
            return turn.exchanges[-1].answer
        return with_reports(turn)

    @property
    def view(self) -> SampleCollection | None:
        """The samples that the `answer` is about, such as those that a question counted."""
        turn = next(reversed(self.turns), None)
        if turn is None:
            return None
        if turn.answer is None and turn.exchanges:
            found = turn.exchanges[-1].found
        else:
            found = next((task.found for task in reversed(turn.tasks) if task.found), None)
        return found.load() if found else None

    def say(
        self, request: str | Plan, deep: bool = False, outside: bool = False, approve: bool = False
    ) -> Self:
        """Plans a request, and runs it up to the first step that needs approval.

        While a step waits, "yes", "no" and "cancel" answer it, "only the dark ones" changes it, and
        a question is answered without disturbing it. Another request gives it up. A step that
        fails raises no error: it makes the `state` "failed", and its error the `answer`.

        Args:
            request: What is wanted, or a plan. Passing a plan approves it.
            deep: Whether to spend more on planning.
            outside: Whether to look for data outside, and not in the dataset. It approves the
                search, but not a download.
            approve: Whether to approve all of the plan's steps in advance.

        Raises:
            ConflictError: If the assistant is still at work in this conversation.
        """
        plan = request if isinstance(request, Plan) else None
        turn = Turn(
            request=plan.request if plan else str(request).strip(),
            samples=StoredView.of(self.samples),
            plan=plan,
            approved=approve or plan is not None,
            deep=deep,
            outside=outside,
        )

        state = self.state
        if state == "interrupted" and understand(turn.request).meaning is Meaning.YES:
            return self.resume()
        if state == "waiting" and plan:
            self.cancel()
        elif state == "waiting":
            turn.plan = self._reply("say", turn).turns[-1].given_up_for
            if turn.plan is None:
                return self

        earlier_turns = self.turns
        turn.found = earlier_turns[-1].found if earlier_turns else None
        self.begin(turn.request)
        earlier = [earlier_turn.model_dump(mode="json") for earlier_turn in earlier_turns]
        return self._run({"earlier": earlier, "turn": turn.model_dump(mode="json"), "reply": None})

    def begin(self, title: str) -> None:
        """Lists the conversation among the user's, unless it is listed already."""
        row = self.id, _dataset_key(self.samples), author(), title[:_LONGEST_TITLE]
        with use_project_of(self.samples), open_store() as store:
            store.execute("INSERT OR IGNORE INTO conversations VALUES (?, ?, ?, ?)", row)

    def approve(self, everything: bool = False) -> Self:
        """Runs the step that waits, and goes on.

        If edits have since changed what it would do, it waits again, with the new counts.

        Args:
            everything: Whether to approve the steps that are planned after it too.

        Raises:
            ConflictError: If no step is waiting.
        """
        return self._reply("approve_all" if everything else "approve")

    def deny(self) -> Self:
        """Leaves out the step that waits, and goes on with the rest.

        Raises:
            ConflictError: If no step is waiting.
        """
        return self._reply("deny")

    def change(self, text: str) -> Self:
        """Changes or replaces the step that waits. The assistant then asks again.

        Its `answer` shows the step before and after, or says that nothing has changed. A plain
        yes, no or cancel, and a question, are taken as `say` takes them.

        Args:
            text: The change in plain words, such as "only the night ones".

        Raises:
            ConflictError: If no step is waiting.
        """
        return self._reply("change", Turn(request=text, samples=StoredView.of(self.samples)))

    def cancel(self) -> Self:
        """Leaves out the step that waits, and all those after it. What has run stays.

        Raises:
            ConflictError: If no step is waiting.
        """
        return self._reply("stop")

    def resume(self) -> Self:
        """Goes on with a request whose process ended in the middle. Otherwise it does nothing."""
        return self._run(None) if self.state == "interrupted" else self

    def __str__(self) -> str:
        turns = self.turns
        if not turns:
            return "Nothing has been said yet."

        turn = turns[-1]
        lines = turn.reasoning + [_line_for(task, turn) for task in turn.tasks]
        lines += [f"> {exchange.text}\n{exchange.answer}" for exchange in turn.exchanges]
        if turn.answer:
            lines.append(turn.answer)
        if pending := self.pending:
            lines.append(f"It waits for approve(), deny() or change(text).\n{pending.preview}")
        return "\n".join(lines)

    def _reply(self, verdict: Decision, message: Turn | None = None) -> Self:
        from langgraph.types import Command

        if self.state != "waiting":
            raise ConflictError("No step is waiting for approval.")
        stored = message.model_dump(mode="json") if message else None
        return self._run(Command(resume=Reply(verdict=verdict, message=stored)))

    def _run(self, graph_input: object) -> Self:
        try:
            with (
                self._lock(_SECONDS_TO_WAIT_FOR_RUNNING),
                self._open_graph() as graph,
                working_via("the assistant"),
                untraced(),
            ):
                graph.invoke(graph_input, self._config(), durability="sync")
        except Timeout:
            raise ConflictError("The assistant is still at work in this conversation.") from None
        return self

    def _lock(self, timeout: float) -> BaseFileLock:
        """The system frees it when its process dies, which tells running from interrupted."""
        with use_project_of(self.samples) as project:
            folder = project.conversations.with_name("locks")
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / self.id, timeout=timeout)

    def _config(self) -> dict[str, Any]:
        return {"configurable": {"thread_id": self.id}, "recursion_limit": _MOST_NODES_IN_A_RUN}

    @contextmanager
    def _open_graph(self) -> Iterator[Any]:
        from langgraph.checkpoint.sqlite import SqliteSaver

        from agenticvision.assistant.conversation.graph import build_graph

        with use_project_of(self.samples), open_store() as store:
            yield build_graph().compile(checkpointer=SqliteSaver(store))


def run(
    request_or_plan: str | Plan, samples: SampleCollection | str, approve: bool = False
) -> Conversation:
    """Carries out a plan, or plans a request and runs it up to the first step that needs approval.

    Before its first change it saves a version, to which "undo that" returns.

    Args:
        request_or_plan: What is wanted, in plain words, or a plan. Passing a plan approves it.
        samples: The dataset or view to work on, or a dataset's name.
        approve: Whether to approve all of the plan's steps in advance.

    Returns:
        The conversation. Its `pending` is the step that waits, if one does.

    Raises:
        StepFailedError: If planning or a step fails. The message is that failure's.

    Example:
        talk = agv.run("Which images are hazy?", dataset)
        print(talk)
    """
    conversation = Conversation(samples).say(request_or_plan, approve=approve)
    if conversation.state == "failed":
        raise StepFailedError(conversation.answer)
    return conversation


def conversations_on(samples: SampleCollection) -> list[tuple[str, str]]:
    """Returns the id and first request of each of this user's conversations, the newest first."""
    query = (
        "SELECT id, title FROM conversations WHERE dataset = ? AND author = ? ORDER BY rowid DESC"
    )
    with use_project_of(samples), open_store() as store:
        return store.execute(query, [_dataset_key(samples), author()]).fetchall()


def _dataset_key(samples: SampleCollection) -> str:
    return str(dataset_id(dataset_of(samples)))


def _line_for(task: TurnStep, turn: Turn) -> str:
    """A result that is the turn's answer is not told twice."""
    result = "" if task.result in (turn.answer or "") else task.result
    return f"{task} [{task.status}]\n{result}".strip()


def _state_of(turn: Turn) -> ConversationState:
    if turn.is_waiting:
        return "waiting"
    if turn.answer is None:
        return "interrupted"
    if turn.plan is None or any(task.status == "failed" for task in turn.tasks):
        return "failed"
    return "done"
