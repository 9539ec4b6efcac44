"""Reads the requests for steps that act on all that they are given, such as `remove_samples`.

A word that was passed over could be the one that says which samples are meant. So such a step is
planned only from a request that fits one of these patterns from its first word to its last.
"""

import re

from agenticvision.assistant.planning.builtin.lexicon import DELETE, QUOTED
from agenticvision.assistant.plans import Params, PlanStep

WHICH_SAMPLES = (
    "Which samples or labels do you mean? For this step I cannot pick them from words. Give me a "
    "view that holds just those, and ask on its own: “remove the samples in this view”, “remove "
    "the labels in this view”, “tag this view as night”, “untag night from this view”, “mark "
    "this view as labelled” or “settle the conflicts and keep both”."
)

_ALL = r"(?:(?:all|every|each) (?:of )?)?(?:the )?"
_VIEW = r"(?:this|the|the current|my) view"
_PLACE = rf"(?: (?:in|of|from) (?:{_VIEW}|(?:this|the) data ?set))"
_IMAGE = r"(?:image|sample|photo|picture|frame)"
_SAMPLES = (
    rf"(?:{_ALL}{_IMAGE}s{_PLACE}|(?:all (?:of )?(?:the )?{_IMAGE}s|(?:every|each) {_IMAGE}"
    rf"|everything){_PLACE}?|{_VIEW}|the (?:whole |entire )?data ?set)"
)
_LABELS = rf"{_ALL}(?:labels|boxes|annotations|detections)(?: (?:in|of|from) {_VIEW})"
_TAG = rf"(?P<tag>{QUOTED}|[\w-]+)"
# After "with", a bare word may as well say what the images show.
_GIVEN_TAG = rf"(?:as|(?:with )?the tag|with(?= [\"'`])) {_TAG}"

_KEPT_BY_WORDS = {
    "both": "both",
    "present": "present|current|existing|first|old|ours?|mine|my",
    "delivered": "delivered|new|second|theirs?",
}
_KEPT = "|".join(f"(?P<{kept}>{words})" for kept, words in _KEPT_BY_WORDS.items())
_CONFLICTS = rf"(?:settle|resolve) {_ALL}(?:label )?conflicts{_PLACE}?"
_KEEPING = rf",? (?:and |by )?(?:keep|take|keeping|taking) (?:the )?(?:{_KEPT})(?: labels| ones)?"

_STATES_BY_WORDS = {
    "labelled": "(?:fully )?(?:labell?ed|annotated)|done|finished|complete",
    "partly_labelled": "part(?:ial)?ly[ _]labell?ed|incomplete|unfinished",
    "unlabelled": "(?:un|not )labell?ed",
}
_STATE = "|".join(f"(?P<{state}>{words})" for state, words in _STATES_BY_WORDS.items())

_PATTERNS = (
    ("remove_samples", rf"{DELETE} (?:{_ALL}{_IMAGE}s|everything) (?:in|of) {_VIEW}"),
    ("remove_labels", rf"{DELETE} {_LABELS}"),
    ("tag", rf"tag {_SAMPLES} {_GIVEN_TAG}"),
    ("tag", rf"add the tag {_TAG} to {_SAMPLES}"),
    ("untag", rf"(?:untag(?: the tag)?|{DELETE} the tag) {_TAG} from {_SAMPLES}"),
    ("untag", rf"{DELETE} the {_TAG} tag from {_SAMPLES}"),
    ("untag", rf"untag {_SAMPLES} {_GIVEN_TAG}"),
    ("settle_conflicts", rf"{_CONFLICTS}(?:{_KEEPING})?"),
    ("set_label_state", rf"(?:mark|flag) {_SAMPLES} as (?:{_STATE})"),
    ("set_label_state", rf"set the label state of {_SAMPLES} to (?:{_STATE})"),
    ("set_label_state", rf"(?:refresh|update) the label states{_PLACE}?"),
)


def plain_verb_in(request: str) -> PlanStep | None:
    """Returns the step, if the request asks for one of these and says nothing else."""
    text = " ".join(request.split())
    for action, pattern in _PATTERNS:
        if match := re.fullmatch(rf"(?:please )?{pattern}(?:,? please)?[.!]?", text, re.I):
            return PlanStep(action=action, params=_params_in(match.groupdict()))
    return None


def _params_in(groups: dict[str, str | None]) -> Params:
    if tag := groups.get("tag"):
        return {"tags": [tag.strip("\"'`")]}
    if state := next(filter(groups.get, _STATES_BY_WORDS), None):
        return {"state": state}
    kept = next(filter(groups.get, _KEPT_BY_WORDS), None)
    return {"keep": kept} if kept else {}
