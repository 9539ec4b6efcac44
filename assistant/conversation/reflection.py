"""Looks at a step's result: says what it means, verifies constraints, and plans again."""

import os
from collections import Counter
from collections.abc import Iterator

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.conversation.turns import Turn, TurnStep
from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.curation.collect.query import ParsedQuery
from agenticvision.curation.collect.report import Collection
from agenticvision.curation.quality.statistics import has_kind, judgements_of, rated_kinds
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.aggregations import FINITE, group_counts
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.views import image_view, read_view
from agenticvision.vision.kinds import Kind

_MOST_GROUPS = 4
_WEATHER = {"haze": "Haze", "rain": "Rain", "low_light": "Night"}


def findings(step: PlanStep, samples: SampleCollection) -> Iterator[str]:
    """What the user wanted to know, where the step's own report only counts samples."""
    if step.action == "tag_degradations":
        kinds, groups = step.params.get("kinds") or rated_kinds(samples), groups_in(samples)
        counts = {
            kind: sum(n for group, n in groups.items() if kind in group)
            for kind in rated_kinds(samples)
            if kind in kinds
        }
        found = [
            f"{n:,} with {kind.replace('_', ' ')}"
            for kind, n in counts.items()
            if n or step.params.get("kinds")
        ]
        yield f"Of {counted(len(samples), 'image')}: {', '.join(found) or 'none is degraded'}."
    if step.action == "score_quality":
        for metric in judgements_of(samples):
            for row in group_counts(
                samples,
                {},
                {"mean": {"$avg": f"${metric.field}"}},
                [{"$match": {metric.field: FINITE}}],
            ):
                yield f"The mean {metric.name} is {row['mean']:.3g}."


def verified_sizes(samples: SampleCollection, limit: int) -> str:
    rows = read_view(image_view(samples), ["filepath", RESTORED_FIELD])
    paths = (row.get(RESTORED_FIELD) or row["filepath"] for row in rows)
    if over := [
        os.path.basename(p) for p in paths if os.path.exists(p) and os.path.getsize(p) > limit
    ]:
        files = f"{counted(len(over), 'file')} over {limit:,} bytes"
        return f"Checked: {files}, left as they were: {some_of(over, 3)}."
    return f"Checked: every file is within {limit:,} bytes."


def groups_in(samples: SampleCollection) -> Counter[tuple[Kind, ...]]:
    """How many images have each combination of degradations."""
    kinds = rated_kinds(samples)
    rows = group_counts(samples, {kind: has_kind(kind) for kind in kinds})
    return Counter({tuple(kind for kind in kinds if row[kind]): row["count"] for row in rows})


def plan_again(turn: Turn, done: TurnStep, outcome: object, samples: SampleCollection) -> None:
    """In specified mode the steps stay as they were given. An offer waits for its approval."""
    is_free, following = turn.plan and turn.plan.mode != "specified", turn.task
    has_rated = done.step.action == "tag_degradations"
    if is_free and has_rated and following and following.step.action == "restore":
        _restore_by_group(turn, following, samples)
    may_offer = is_free or not turn.approved
    if may_offer and isinstance(outcome, Collection) and outcome.found < outcome.wanted:
        _offer_to_generate(turn, done, outcome)


def _restore_by_group(turn: Turn, task: TurnStep, samples: SampleCollection) -> None:
    if "kinds" in task.step.params:
        return
    # What an earlier step of this plan has treated in full is not done over.
    earlier = (
        t.step.params.get("kinds", ())
        for t in turn.tasks
        if t.step.action == "restore" and t.status == "done"
    )
    treated = {kind for kinds in earlier for kind in kinds}
    groups = [
        (list(group), n) for group, n in groups_in(samples).most_common() if {*group} - treated
    ]
    if not groups:
        task.status, task.result = (
            "skipped",
            f"No image has {'another' if treated else 'a'} degradation.",
        )
        turn.thoughts.append(f"{task.result} There is nothing to restore.")
        return
    parts = [[each] for each in groups[: _MOST_GROUPS - 1]] + [groups[_MOST_GROUPS - 1 :]]
    tasks = []
    for part in filter(None, parts):
        where = Scope.both(task.step.where, Scope(groups=[group for group, _ in part]))
        why = f"A group of {counted(sum(n for _, n in part), 'image')}."
        tasks.append(
            task.model_copy(
                update={
                    "step": task.step.model_copy(update={"where": where, "why": why}, deep=True)
                }
            )
        )
    place = turn.place_of(task)
    turn.tasks[place : place + 1] = tasks
    turn.thoughts.append(
        f"I treat the degraded images in {counted(len(tasks), 'group')}, by their faults."
    )


def _offer_to_generate(turn: Turn, done: TurnStep, collected: Collection) -> None:
    missing, kinds = (
        collected.wanted - collected.found,
        ParsedQuery.of(done.step.params["query"]).kinds,
    )
    clean = (
        Scope(clean=True)
        if (weather := [_WEATHER[kind] for kind in kinds if kind in _WEATHER])
        else None
    )
    if not (stock := len(collected.dataset)):
        return
    params = {"copies": min(-(-missing // stock), 20)} | (
        {"operations": weather} if weather else {}
    )
    why = f"An offer: {missing:,} are missing, and copies of your own images can stand in for some."
    step = PlanStep(action="augment", params=params, where=clean, why=why)
    turn.tasks.insert(turn.place_of(done) + 1, TurnStep(step=step))
    turn.thoughts.append(f"I found only {collected.found:,}. I can generate more, if you approve.")
