"""Reads a step's parameters out of a clause.

Any step takes parameters as `name=value`, too. A reader takes its words out of the clause, so the
order in which it reads matters.
"""

import re
from collections.abc import Callable

from agenticvision.assistant.actions import actions
from agenticvision.assistant.planning.builtin.lexicon import NUMBER, QUOTED
from agenticvision.assistant.planning.builtin.readers import (
    data,
    detectors,
    labels,
    quality,
    training_sets,
    versions,
    video,
)
from agenticvision.assistant.planning.builtin.words import Words, as_number
from agenticvision.assistant.plans import Params

READERS: dict[str, Callable[[Words], Params]] = {
    "accept_labels": labels.read_accept_labels,
    "augment": training_sets.read_augment,
    "auto_label": labels.read_auto_label,
    "checkout": versions.read_checkout,
    "clean_up": quality.read_size_limit,
    "collect": data.read_collect,
    "commit": versions.read_commit,
    "define_class": labels.read_define_class,
    "diff": versions.read_diff,
    "evaluate": detectors.read_evaluate,
    "export": data.read_export,
    "extract_frames": video.read_extract_frames,
    "find_datasets": data.read_find_datasets,
    "find_label_issues": labels.read_find_label_issues,
    "ingest": data.read_ingest,
    "preprocess": quality.read_size_limit,
    "remove_broken": quality.read_remove_broken,
    "remove_duplicates": quality.read_remove_duplicates,
    "report": data.read_report,
    "restore": quality.read_restore,
    "score_quality": quality.read_score_quality,
    "search": data.read_search,
    "search_all": data.read_search_all,
    "segment": labels.read_segment,
    "select": training_sets.read_select,
    "send_for_labelling": data.read_send_for_labelling,
    "split": training_sets.read_split,
    "tag_degradations": quality.read_tag_degradations,
    "teach": detectors.read_teach,
    "thin": training_sets.read_thin,
    "track": labels.read_track,
    "train": detectors.read_train,
    "transform": training_sets.read_transform,
}
"""The readers by their step or goal."""


def read_params(intent: str, words: Words) -> Params:
    """Returns the parameters that the clause states, and no others."""
    reader = READERS.get(intent)
    params = reader(words) if reader else {}
    stated = {name: value for name, value in params.items() if value not in (None, [], {}, "")}
    return stated | _read_assignments(intent, words)


def assigned_to(name: str, words: Words) -> str | None:
    """Takes the text that is given as `name=value` or `name: value`."""
    return words.first(rf"\b{re.escape(name)} ?[=:] ?(?:{QUOTED}|([^\s,]+))")


def _read_assignments(intent: str, words: Words) -> Params:
    action = actions().get(intent)
    if action is None:
        return {}

    params: Params = {}
    for parameter in action.parameters:
        text = assigned_to(parameter.name, words)
        is_number = parameter.type in (int, float) and re.fullmatch(NUMBER, text or "")
        if text:
            params[parameter.name] = as_number(text) if is_number else text
    return params
