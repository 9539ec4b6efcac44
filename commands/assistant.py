"""`agv plan` and `agv run`: the assistant in a terminal."""

import shlex
import sys
from argparse import Namespace

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.conversation.conversation import Conversation
from agenticvision.assistant.conversation.turns import Turn, TurnStep
from agenticvision.assistant.planning.planner import plan
from agenticvision.assistant.plans import Plan
from agenticvision.assistant.workflows.files import save_workflow
from agenticvision.commands.steps import samples_in
from agenticvision.core.errors import AgenticVisionError
from agenticvision.engine.reports import some_of
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.projects import use_project_of

_PROMPT = "[y]es, [a]ll, [n]o, or type a change: "


def show_plan(options: Namespace) -> int:
    samples = samples_in(name, options) if (name := options.named or options.dataset) else None
    print(made := plan(options.request, samples, options.deep))
    _save(made, options.save, samples)
    return 3 if made.question else 0


def converse(options: Namespace) -> int:
    """Returns the exit code: 2 if a gate failed, and 3 on a question or an open approval."""
    request, earlier, approve = options.request, options.conversation, options.yes
    name = options.named or options.dataset
    ensure_mongodb()
    if earlier and request and not name and fo.dataset_exists(request):
        request, name = None, request  # As a request, it would give up the step that waits.
    samples = samples_in(name := name or _only_dataset(), options)
    if not (request or earlier):
        raise AgenticVisionError("Give a request, or a conversation to go on with.")
    talk, told = Conversation(samples, earlier), set[str]()
    again = shlex.join(["--dataset", name, *["--view", options.view] * bool(options.view)])
    again += f" --conversation {talk.id}"
    talk.say(request, deep=options.deep, approve=approve) if request else talk.resume()
    while task := _tell(talk.turns[-1], told):
        print(f"\n{task.step}\n{task.reason}.\n{task.preview}")
        try:
            reply = "y" if approve else input(_PROMPT).strip()
        except EOFError:
            print(f"\nIt waits for approval; go on with {again}", file=sys.stderr)
            return 3
        if reply.lower() in ("y", "yes", "a", "all"):
            talk.approve(everything=reply.lower() in ("a", "all"))
        elif reply.lower() in ("n", "no"):
            talk.deny()
        elif reply:
            talk.change(reply)
    if talk.state == "failed":
        raise AgenticVisionError(talk.answer)
    print(f"{talk.answer}\nFollow up with {again}")
    _save(made := (turn := talk.turns[-1]).as_run(), options.save, samples)
    if not all(each.passed for each in turn.tasks):
        return 2
    return 3 if made.question or not turn.tasks else 0


def _only_dataset() -> str:
    if len(names := fo.list_datasets()) != 1:
        raise AgenticVisionError(f"Name the dataset; there are {some_of(names) or 'none yet'}.")
    return str(names[0])


def _save(made: Plan, name: str | None, samples: SampleCollection | None) -> None:
    if name and made.steps:
        with use_project_of(samples):
            print(f"Saved {save_workflow(made, name)}.")


def _tell(turn: Turn, told: set[str]) -> TurnStep | None:
    """Prints what is new, and returns the step that waits."""
    lines = [
        *turn.thoughts,
        *(f"{n}. {step}" for n, step in enumerate(turn.plan.steps if turn.plan else (), 1)),
    ]
    lines += [
        f"\n{t.step}: {t.status}\n{t.result}"
        for t in turn.tasks
        if t.result and t.status != "failed"
    ]
    for line in (each for each in lines if each not in told):
        print(line)
    told.update(lines)
    return turn.task
