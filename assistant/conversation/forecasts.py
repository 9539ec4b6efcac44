"""Says what a step will do, with the counts that the dataset gives now. It writes nothing."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.actions import action_of, actions, arguments_of, effects_of
from agenticvision.assistant.conversation import label_forecasts, training_forecasts
from agenticvision.assistant.conversation.forecast import Forecast, Target, others_stay
from agenticvision.assistant.conversation.pictures import PICTURES_SHOWN
from agenticvision.assistant.conversation.reading import (
    ReadingContext,
    needs_measuring,
)
from agenticvision.assistant.conversation.undoing import changes_undone_by
from agenticvision.assistant.execution.context import PlanContext
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import Params, PlanStep, Scope
from agenticvision.assistant.selection.video_parts import same_parts
from agenticvision.assistant.wording import step_in_words, with_settings
from agenticvision.assistant.workflows.files import Workflow, path_of
from agenticvision.curation.answers.changes import difference_in_words
from agenticvision.curation.augmentation.augment import augment
from agenticvision.curation.cleaning.remove_broken import broken_among
from agenticvision.curation.cleaning.surplus import SurplusSearch
from agenticvision.curation.export.formats import WRITERS
from agenticvision.curation.sampling.thin import thin
from agenticvision.curation.training_rule import reason_in_words, training_images
from agenticvision.curation.verbs import displaced_tags, tag
from agenticvision.engine.effects import Effect
from agenticvision.engine.rehearsal import rehearsing, scratch_copy
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.database import dataset_of
from agenticvision.storage.history import History
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import HELD_OUT, outside_splits
from agenticvision.storage.views import (
    count_samples,
    has_samples,
    is_whole,
    noun_of,
    sample_ids,
    whole_samples,
)
from agenticvision.vision.kinds import KINDS

QUICK_FORECASTS = ("checkout", "remove_labels", "remove_samples", "tag", "untag")
"""These need only the database, so they are made even for a step that was approved in advance."""


def forecast_of(step: PlanStep, context: PlanContext) -> Forecast:
    """Works out exactly what a step would do. That may take a look at every image."""
    with rehearsing():
        samples = ReadingContext(context.samples, context.found).subject_of(step)
        target = Target(step, samples, is_of_a_view=not is_whole(context.samples))
        if step.where and not has_samples(samples):
            return Forecast(step_in_words(step, target.in_words()), is_idle=True)
        return _FORECASTS.get(step.action, _forecast_any)(target)


def outline_of(step: PlanStep, context: PlanContext) -> str:
    """Says a step with the number of its samples, which takes only a count in the database."""
    if action_of(step).subject != "samples":
        return step_in_words(step)
    target = Target(step, context.view_of(step), is_of_a_view=not is_whole(context.samples))
    return step_in_words(step, target.in_words(), noun_of(context.samples))


def outlines_of(steps: list[PlanStep], context: PlanContext | None) -> list[str]:
    """Says a plan's steps. It counts the samples that need no rating, until a step changes them."""
    sentences = []
    noun = noun_of(context.samples) if context else "image"
    for step in steps:
        goes_by_results = needs_measuring(step) or bool(step.where and step.where.needs_found)
        if context is None or goes_by_results:
            sentences.append(step_in_words(step, noun=noun))
        elif step.action in QUICK_FORECASTS:
            sentences.append(forecast_of(step, context).sentence)
        else:
            sentences.append(outline_of(step, context))

        if Effect.CHANGES_DATA in effects_of(step) or has_trait(step.action, Trait.SUPPLIES_DATA):
            context = None
        if has_trait(step.action, Trait.MAKES_DATASET):
            noun = "image"
    return sentences


def _forecast_any(target: Target) -> Forecast:
    if action_of(target.step).subject != "samples":
        return Forecast(step_in_words(target.step))
    return Forecast(step_in_words(target.step, target.in_words()), target.samples)


def _forecast_with_labelled(target: Target) -> Forecast:
    """These steps take only the images whose labels are complete."""
    arguments = arguments_of(target.step)
    if target.samples.media_type != "image" or arguments.get("version"):
        return _forecast_any(target)

    samples = target.samples
    held_out = 0
    if target.step.action == augment.name:
        samples = outside_splits(samples, *HELD_OUT)
        held_out = count_samples(target.samples) - count_samples(samples)
    training = training_images(samples, arguments["field"], arguments["include"])

    left_out = [
        f"{count:,} {reason_in_words(reason)}" for reason, count in training.left_out.items()
    ]
    left_out += [f"{held_out:,} of val and test"] if held_out else []
    words = target.in_words(training.view)
    if target.step.action == augment.name and _copies_only_some(arguments):
        words = f"as many as the set needs among {words}"
    sentence = step_in_words(target.step, words)
    if left_out:
        sentence += f"; it leaves out {' and '.join(left_out)}"
    return Forecast(sentence, training.view, note=_note_on_outlining(arguments))


def _note_on_outlining(arguments: Params) -> str:
    writer = WRITERS.get(str(arguments.get("format")).lower())
    if writer and writer.needs_shapes and arguments["segment"]:
        return "SAM outlines the boxes that have no shape, which takes seconds an image on a CPU."
    return ""


def _copies_only_some(arguments: Params) -> bool:
    """Balancing, and making the weather that is missing, do not copy every image."""
    return arguments["copies"] is None and (arguments["balance"] or not arguments["operations"])


def _forecast_restoration(target: Target) -> Forecast:
    kinds = target.step.params.get("kinds")
    with_faults = PlanStep(action=target.step.action, where=Scope(kinds=kinds or list(KINDS)))
    degraded = ReadingContext(target.samples).subject_of(with_faults)
    count = count_samples(degraded)
    total = count_samples(whole_samples(target.samples))

    words = target.in_words()
    if count < total:
        faults = " or ".join(kinds or ["a degradation"]).replace("_", " ")
        words = f"the {counted(count, 'image')} with {faults} among {words}"
    said = ["kinds"] if count < total else []
    sentence = with_settings(f"Restore {words}, into new files", target.step, but=said)
    return Forecast(sentence, degraded, is_idle=not count)


def _forecast_tagging(target: Target) -> Forecast:
    arguments = arguments_of(target.step)
    tags = arguments["tags"]
    samples = whole_samples(target.samples)
    if target.step.action == tag.name:
        displaced = displaced_tags(tags, arguments["move"], arguments["replacing"])
        lacks_one = {"tags": {"$not": {"$all": tags}}}
        affected = samples.match({"$or": [lacks_one, {"tags": {"$in": displaced}}]})
        rest = "tagged so already"
    else:
        affected = samples.match({"tags": {"$in": tags}})
        rest = "not tagged so"

    sentence = step_in_words(target.step, target.in_words(affected))
    if unaffected := count_samples(samples) - count_samples(affected):
        sentence += f"; {unaffected:,} more {'is' if unaffected == 1 else 'are'} {rest}"
    return Forecast(sentence, affected, is_idle=not has_samples(affected))


def _forecast_sample_removal(target: Target) -> Forecast:
    return _removal(target, whole_samples(target.samples), f"Remove {target.in_words()}")


def _forecast_broken_removal(target: Target) -> Forecast:
    with scratch_copy(whole_samples(target.samples)) as scratch:
        broken = same_parts(broken_among(scratch, **arguments_of(target.step)), target.samples)

    files = counted(count_samples(broken), "broken image")
    return _removal(target, broken, f"Remove {files} among {target.in_words()}")


def _forecast_duplicate_removal(target: Target) -> Forecast:
    kept_for = SurplusSearch(target.samples, **arguments_of(target.step)).choose().kept_for
    leaving = select_ids(dataset_of(target.samples), list(kept_for))

    opening = f"Remove {counted(len(kept_for), 'duplicate')} among {target.in_words()}"
    pairs = {str(copy): str(kept) for copy, kept in islice(kept_for.items(), PICTURES_SHOWN)}
    note = "The files stay. Of each pair, the left one is kept."
    return replace(_removal(target, leaving, opening), pairs=pairs, note=note)


def _forecast_thinning(target: Target) -> Forecast:
    arguments = arguments_of(target.step)
    samples = whole_samples(target.samples)
    with scratch_copy(samples) as scratch:
        thin(scratch, **arguments)
        kept_ids = set(sample_ids(scratch))
    leaving_ids = [sample_id for sample_id in sample_ids(samples) if sample_id not in kept_ids]

    opening = (
        f"Remove {len(leaving_ids):,} of {target.in_words()}, "
        f"to keep {arguments['keep']:,} of each {arguments['by']}"
    )
    return _removal(target, select_ids(samples, leaving_ids), opening, said=["keep", "by"])


def _removal(
    target: Target, leaving: SampleCollection, opening: str, said: list[str] | None = None
) -> Forecast:
    count = count_samples(leaving)
    staying = count_samples(dataset_of(leaving)) - count
    sentence = f"{with_settings(opening, target.step, but=said or [])}; {others_stay(staying)}"
    return Forecast(sentence, leaving, note="The files stay.", is_idle=not count)


def _forecast_checkout(target: Target) -> Forecast:
    dataset = dataset_of(target.samples)
    history = History(dataset)
    number = history.numbered(arguments_of(target.step)["number"])
    difference = history.diff(number, None)

    undone = changes_undone_by(target.step, dataset)
    going_back = f"Undo {some_of(map(str, undone))}, by going" if undone else "Go"
    sentence = f"{going_back} back to version {number}"
    if lost := difference_in_words(difference):
        sentence += f". That takes back: {lost}"

    affected = select_ids(dataset, list(map(ObjectId, [*difference.added, *difference.changed])))
    return Forecast(sentence, affected, note="The present state is kept as a version.")


def _forecast_workflow(target: Target) -> Forecast:
    workflow = Workflow.read(path_of(str(target.step.params["workflow"])))
    steps = [step for step in workflow.steps if step.action in actions()]
    rows = [[step_in_words(step)] for step in steps]
    rows += [[f"Require that {gate}"] for gate in workflow.gates]
    return replace(_forecast_any(target), rows=[["It will"], *rows])


_FORECASTS: dict[str, Callable[[Target], Forecast]] = {
    "accept_labels": label_forecasts.forecast_acceptance,
    "augment": _forecast_with_labelled,
    "checkout": _forecast_checkout,
    "evaluate": _forecast_with_labelled,
    "export": _forecast_with_labelled,
    "remove_broken": _forecast_broken_removal,
    "remove_duplicates": _forecast_duplicate_removal,
    "remove_labels": label_forecasts.forecast_label_removal,
    "remove_samples": _forecast_sample_removal,
    "restore": _forecast_restoration,
    "run_workflow": _forecast_workflow,
    "split": _forecast_with_labelled,
    "standardize_labels": label_forecasts.forecast_class_changes,
    "tag": _forecast_tagging,
    "thin": _forecast_thinning,
    "train": training_forecasts.forecast_training,
    "untag": _forecast_tagging,
}
