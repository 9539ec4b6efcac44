"""`agv plan`, `agv run` and `agv mcp`: the assistant in a terminal."""

import shlex
import sys
from argparse import Namespace

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.conversation.conversation import Conversation
from agenticvision.assistant.conversation.forecasts import outlines_of
from agenticvision.assistant.conversation.turns import Turn
from agenticvision.assistant.execution.context import PlanContext
from agenticvision.assistant.mcp_tools import serve
from agenticvision.assistant.planning.planner import plan
from agenticvision.assistant.plans import Plan
from agenticvision.assistant.workflows.files import save_workflow
from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.steps import dataset_name_in, load_samples
from agenticvision.core.errors import InvalidInputError, StepFailedError
from agenticvision.engine.reports import some_of
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.projects import use_project_of

_PROMPT = "[y]es, [a]ll, [n]o, cancel, or type a change or a question: "


def run_plan(options: Namespace) -> ExitCode:
    dataset_name = dataset_name_in(options)
    samples = load_samples(dataset_name, options.view) if dataset_name else None

    proposal = plan(options.request, samples, options.deep)
    print(_plan_in_words(proposal, samples))
    _save_as(options.save, proposal, samples)
    return ExitCode.NEEDS_ANSWER if proposal.question else ExitCode.OK


def run_request(options: Namespace) -> ExitCode:
    ensure_mongodb()
    request, dataset_name = _request_and_dataset(options)
    samples = load_samples(dataset_name, options.view)
    if not (request or options.conversation):
        raise InvalidInputError("Give a request, or a conversation to go on with.")

    conversation = Conversation(samples, options.conversation)
    if request:
        conversation.say(request, deep=options.deep, approve=options.yes)
    else:
        conversation.resume()

    flags = _flags_to_continue(conversation, dataset_name, options.view)
    try:
        _ask_for_approvals(conversation, approve_all=options.yes)
    except EOFError:
        print(f"\nIt waits for approval; go on with {flags}", file=sys.stderr)
        return ExitCode.NEEDS_ANSWER
    if conversation.state == "failed":
        raise StepFailedError(conversation.answer)

    print(f"{conversation.answer}\nFollow up with {flags}")
    turn = conversation.turns[-1]
    _save_as(options.save, turn.as_run(), samples)
    return _exit_code_for(turn)


def run_mcp(options: Namespace) -> ExitCode:
    serve()
    return ExitCode.OK


def _request_and_dataset(options: Namespace) -> tuple[str | None, str]:
    request = options.request
    dataset_name = dataset_name_in(options)
    if dataset_name:
        return request, dataset_name
    if options.conversation and request and fo.dataset_exists(request):
        # Taken as a request, the dataset's name would give up the step that waits.
        return None, request

    names = fo.list_datasets()
    if len(names) != 1:
        raise InvalidInputError(f"Name the dataset; there are {some_of(names) or 'none yet'}.")
    return request, names[0]


def _flags_to_continue(conversation: Conversation, dataset_name: str, view: str | None) -> str:
    view_flag = ["--view", view] if view else []
    return shlex.join(["--dataset", dataset_name, *view_flag, "--conversation", conversation.id])


def _plan_in_words(proposal: Plan, samples: SampleCollection | None) -> str:
    context = None if samples is None else PlanContext(samples)
    sentences = outlines_of(proposal.steps, context)

    heading = f"A plan in {proposal.mode} mode, by the {proposal.planner} planner:"
    lines = [heading] if sentences else []
    lines += [f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1)]
    return "\n".join(filter(None, [*lines, *proposal.notes, proposal.question]))


def _ask_for_approvals(conversation: Conversation, approve_all: bool) -> None:
    """Prints the turn as it goes on. Raises `EOFError` if there is nobody to ask."""
    turn = conversation.turns[-1]
    printed: set[str] = set()
    exchanges_printed = max(len(turn.exchanges) - 1, 0)
    _print_new([*turn.reasoning, *_numbered_steps(turn)], printed)

    while True:
        for exchange in turn.exchanges[exchanges_printed:]:
            print(exchange.answer)
        exchanges_printed = len(turn.exchanges)
        _print_new([*turn.reasoning, *_results(turn)], printed)

        waiting = turn.task
        if waiting is None:
            return
        _print_new([f"\n{waiting}.\n{waiting.reason}.\n{waiting.preview}".rstrip()], printed)

        reply = "yes" if approve_all else input(_PROMPT).strip()
        if reply:
            turn = conversation.change(reply).turns[-1]


def _print_new(lines: list[str], printed: set[str]) -> None:
    for line in lines:
        if line not in printed:
            print(line)
    printed.update(lines)


def _numbered_steps(turn: Turn) -> list[str]:
    if turn.is_question or len(turn.tasks) < 2:
        return []
    return [f"{number}. {task}" for number, task in enumerate(turn.tasks, 1)]


def _results(turn: Turn) -> list[str]:
    """A question's results are its answer, which is printed at the end."""
    ended = [task for task in turn.tasks if task.result and task.status != "failed"]
    return [] if turn.is_question else [f"\n{task}: {task.status}\n{task.result}" for task in ended]


def _exit_code_for(turn: Turn) -> ExitCode:
    if not all(task.passed for task in turn.tasks):
        return ExitCode.NOT_PASSED
    if turn.as_run().question or not turn.tasks:
        return ExitCode.NEEDS_ANSWER
    return ExitCode.OK


def _save_as(name: str | None, proposal: Plan, samples: SampleCollection | None) -> None:
    if name and proposal.steps:
        with use_project_of(samples):
            print(f"Saved {save_workflow(proposal, name)}.")
