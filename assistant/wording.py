"""Says a step in plain words, such as "Export the images as YOLO to out/harbour"."""

from string import Formatter
from typing import Any

from agenticvision.assistant.actions import action_of
from agenticvision.assistant.execution.backups import back_up_project
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import Params, Plan, PlanStep
from agenticvision.assistant.selection.wording import with_noun
from agenticvision.storage.splits import SPLITS
from agenticvision.vision.augmentation.recipes import Recipe

# A step that has no entry is said by its label. The values that a phrase leaves out follow it.
_PHRASES = {
    "accept_labels": "Accept the labels of {source} on {samples} into {field}",
    "advise": "Look at the figures of {samples}",
    "augment": "Add changed copies of {samples}",
    "auto_label": "Detect objects in {samples}, and write them to {field}",
    "back_up_project": "Back up the project to {dest}",
    "build_index": "Index {samples} for searching",
    "call_tool": "Call the tool {tool} of the server {server}",
    "carry_corrections": "Carry the corrected boxes along their tracks, in {samples}",
    "check": "Check whether {samples} are fit to train on",
    "check_cameras": "Check {samples} for faults of their cameras",
    "checkout": "Go back to {number}",
    "collect": "Download up to {count} images of “{query}”, and add them",
    "commit": "Save a version called “{message}”",
    "count": "Count the {what} among {samples}",
    "define_class": "Define the class {name} in the project's ontology",
    "describe": "Describe {samples}",
    "diff": "Compare with {a}",
    "evaluate": "Evaluate detectors on {samples}",
    "explain": "Look up the reasons",
    "export": "Export {samples} as {format} to {dest}",
    "extract_frames": "Extract frames from {samples}, into the dataset “{dataset}”",
    "fid": "Compare {samples} with {reference}, by FID",
    "find_datasets": "Look for outside datasets of “{query}”",
    "find_duplicates": "Find the duplicates among {samples}",
    "find_label_issues": "Find doubtful labels in {samples}",
    "find_scenes": "Group {samples} into scenes",
    "ignore_region": "Set the region to ignore to “{region}”, for the cameras of {samples}",
    "ingest": "Add the data in {source}",
    "list_tracks": "List the tracks in {samples}",
    "prepare": "Score, tag, restore, label and index {samples}",
    "remove_broken": "Remove the broken files among {samples}",
    "remove_class": "Remove the class {name} from the project's ontology",
    "remove_duplicates": "Remove the duplicates among {samples}",
    "remove_labels": "Delete {samples}",
    "remove_samples": "Remove {samples}",
    "report": "Write a report on {samples} to {dest}",
    "restore": "Restore the degraded ones among {samples}",
    "review_restoration": "Mark the restored versions of {samples} as {verdict}",
    "review_tracks": "Give the verdict “{verdict}” on tracks in {samples}",
    "run_workflow": "Run the workflow “{workflow}” on {samples}",
    "save_as_workflow": "Save the workflow “{name}”, with these steps: {plan}",
    "score_quality": "Score the quality of {samples}",
    "search": "Search {samples}",
    "search_all": "Search all datasets",
    "segment": "Make masks and outlines for {samples}",
    "select": "Pick {count} of {samples} to label, and tag them {tag}",
    "send_for_labelling": "Package {samples} for labelling in {format}, in {dest}",
    "set_label_state": "Set the label state of {samples}",
    "settle_conflicts": "Settle the conflicting labels of {samples}",
    "split": "Split {samples} into {splits}",
    "standardize_labels": "Go through the class names of {samples}",
    "tag": "Give the tag {tags} to {samples}",
    "tag_degradations": "Tag the degradations of {samples}",
    "teach": "Learn from the labels of {samples}, pre-label the rest, and pick {count} to correct",
    "thin": "Thin out {samples}, keeping {keep} frames of each {by}",
    "track": "Track objects through {samples}, and write them to {field}",
    "train": "Train a detector on {samples}, starting from {model}",
    "transform": "Put changed copies of {samples} into a new dataset",
    "untag": "Take the tag {tags} off {samples}",
    "what_changed": "Look up what changed",
}

# By a parameter's name. Any other goes by its form's label.
_SETTINGS = {
    "accept": "counting a severity of {} as resolved",
    "action": "on “{}”",
    "aliases": "with the other names {}",
    "allow": "allowing {}",
    "among": "among the {}",
    "arguments": "with {}",
    "average": "for their mean {}",
    "b": "up to {}",
    "batch": "for the batch {}",
    "before": "before {}",
    "by": "by {}",
    "camera": "for the camera {}",
    "checks": "with {} more known images as a blind check",
    "classes": "only the classes {}",
    "compare": "against the field {}",
    "confidence": "at a confidence of {} or more",
    "copies": "{} of each",
    "count": "{} images",
    "dataset": "into the dataset “{}”",
    "definition": "as “{}”",
    "dest": "to {}",
    "end": "up to {} in each video",
    "epochs": "for {} epochs",
    "field": "in the field {}",
    "format": "as {}",
    "fps": "at {} frames a second",
    "frame": "at frame {}",
    "frames_per_track": "with {} frames of each track",
    "hours": "in the hours {}",
    "image_size": "at {} px",
    "include": "also those that are {}",
    "k": "for the best {}",
    "keep": "keeping {}",
    "kinds": "only for {}",
    "label": "to the class {}",
    "like": "for the likes of {}",
    "manifest": "by the manifest {}",
    "max_bytes": "with no file over {}",
    "media": "using the {} pixels",
    "message": "the message “{}”",
    "metrics": "also by {}",
    "min_long_side": "counting a long side under {} px as low resolution",
    "minutes": "in at most {} minutes",
    "model": "with the model {}",
    "models": "with the models {}",
    "name": "called {}",
    "operations": "by {}",
    "parent": "as a kind of {}",
    "pattern": "by the pattern {}",
    "precision": "calling a box sure at a precision of {}",
    "prelabels": "with the pre-labels of {}",
    "rank": "to find the one with the {}",
    "replacing": "in place of the tag {}",
    "seed": "with the seed {}",
    "shares": "in the shares {}",
    "since": "since {}",
    "sources": "from {}",
    "start": "from {} in each video",
    "state": "to {}",
    "tags": "with the tag {}",
    "text": "for “{}”",
    "threshold": "from a score of {}",
    "thresholds": "with the thresholds {}",
    "tile": "also in tiles of {} px",
    "timezone": "in the time zone {}",
    "tracks": "namely {}",
    "trials": "with {} trials",
    "version": "as of {}",
}
# What a switch says when it is on, and when it is off.
_SWITCHES = {
    "apply": ("making the sure merges", ""),
    "balance": ("to balance the classes", "without balancing the classes"),
    "blank": ("", "but not the blank frames"),
    "camera_faults": ("and the frames in which a camera was at fault", ""),
    "changes_only": ("only where the scene changes", ""),
    "confident": ("", "only those that are accepted"),
    "eight_bit": ("with an 8-bit copy", ""),
    "include_removed": ("also what was deleted before", ""),
    "leaks_only": ("only where they span the splits", ""),
    "move": ("taking them out of the other splits", ""),
    "only_matches": ("only the matches", "also what is merely the nearest"),
    "overwrite": ("replacing what is there", ""),
    "remember": ("", "without keeping the old names in the ontology"),
    "remove_non_classes": ("deleting the labels whose name is no class", ""),
    "replace_labels": ("replacing the labels that are there", ""),
    "targets_only": ("", "with crowds and ignored boxes as objects"),
    "tighten": ("shrinking each box to its mask", ""),
    "uncertain": ("also the uncertain ones", ""),
    "whole_images": ("with one class for each image", ""),
}
_CHOICE_LISTS = ("action", "allow", "include", "kinds", "state")
_UNSTATED = {"dest": "a new place under exports", "number": "the state before the last change"}


def step_in_words(step: PlanStep, samples: str | None = None, noun: str = "image") -> str:
    """Returns a sentence with no full stop. `samples` are the words for what it works on.

    Without those, `noun` says what a sample is.
    """
    action = action_of(step)
    default = f"{action.label}, for {{samples}}" if action.subject == "samples" else action.label
    phrase = _PHRASES.get(step.action, default)
    if has_trait(step.action, Trait.COUNTS):  # Its figures are its result, so it has none yet.
        samples = None
        if step.where and step.where.boxes:
            return with_settings(f"Count {_uncounted(step)}", step, but=["what"])
    named = [name for _, name, _, _ in Formatter().parse(phrase) if name]

    values = {name: _stated(step, name) for name in named if name not in ("samples", "splits")}
    if "what" in values:
        values["what"] = with_noun(values["what"], noun)
    values["splits"] = _listed(list(step.params.get("shares") or SPLITS))
    opening = phrase.format(samples=samples or with_noun(_uncounted(step), noun), **values)
    return with_settings(opening, step, but=named)


def with_settings(opening: str, step: PlanStep, but: list[str]) -> str:
    """Adds each of the step's values that is not its default, and that `opening` does not say."""
    defaults = {parameter.name: parameter.default for parameter in action_of(step).parameters}
    settings = [
        setting_in_words(step, name)
        for name, value in step.params.items()
        if name not in but and value not in (None, defaults.get(name))
    ]
    return ", ".join([opening, *filter(None, settings)])


def setting_in_words(step: PlanStep, name: str) -> str:
    """Returns words such as "with no file over 2 MB" for one of the step's values."""
    value = step.params[name]
    if name in _SWITCHES:
        return _SWITCHES[name][0 if value else 1]
    if name == "mapping" and isinstance(value, dict):
        return _listed([_renaming(old, new) for old, new in value.items()])

    labels = {parameter.name: parameter.label for parameter in action_of(step).parameters}
    phrase = _SETTINGS.get(name) or f"with {labels.get(name, name).lower()} set to {{}}"
    return phrase.format(_stated(step, name))


def _uncounted(step: PlanStep) -> str:
    words = str(step.where or "images")
    return words if words.startswith("the ") or words[0].isdigit() else f"the {words}"


def _stated(step: PlanStep, name: str) -> str:
    parameter = next(known for known in action_of(step).parameters if known.name == name)
    value = step.params.get(name, parameter.default)
    if value is None and step.action == back_up_project.name:
        return "the file on its card, in place of its last backup"
    if value is None:
        return _UNSTATED.get(name, "what is still to be named")

    if parameter.is_version:
        return "the last version that differs" if value == -1 else f"version {value}"
    if name == "since":
        return f"version {value}" if str(value).isdecimal() else str(value)
    if name == "plan":
        return "; ".join(map(step_in_words, Plan.model_validate(value).steps))
    if name == "format":
        return str(value).upper()
    if name == "max_bytes":
        return size_in_words(int(value))
    if name == "operations":
        recipe = Recipe(parameter.gather(value))
        return _listed([_operation(**operation) for operation in recipe.operations])
    return _plain(value).replace("_", " ") if name in _CHOICE_LISTS else _plain(value)


def size_in_words(size: int) -> str:
    for unit, factor in (("MB", 1_000_000), ("KB", 1000)):
        if size >= factor:
            return f"{size / factor:g} {unit}"
    return f"{size} bytes"


def _operation(name: str, params: Params) -> str:
    values = [f"{key.replace('_', ' ')} {_limits(value)}" for key, value in params.items()]
    return f"{name} ({', '.join(values)})" if values else name


def _limits(value: Any) -> str:
    """albumentations takes a fixed value as a range from itself to itself."""
    if isinstance(value, list | tuple) and len(value) == 2 and not isinstance(value[0], str):
        return " to ".join(dict.fromkeys(map(_plain, value)))
    return _plain(value)


def _renaming(old: str, new: Any) -> str:
    if not new:
        return f"deleting {old}"
    if isinstance(new, str):
        return f"keeping {old}" if new == old else f"renaming {old} to {new}"
    return f"splitting {old} into {_listed(list(new))}"


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, dict):
        return _listed([f"{key} {_plain(item)}" for key, item in value.items()])
    if isinstance(value, list | tuple):
        return _listed([_plain(item) for item in value])
    return "none" if value is None else str(value)


def _listed(parts: list[str]) -> str:
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
