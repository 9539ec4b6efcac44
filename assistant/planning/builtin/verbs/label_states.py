"""Reads requests to set the state of labels, and to settle their conflicts."""

from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.verbs.wordings import REST, WHICH, Wording, on_images
from agenticvision.assistant.plans import PlanStep

_KEPT_BY_WORDS = {
    "both": "both",
    "present": "present|current|existing|first|old|original|ours?|mine|my",
    "delivered": "delivered|new|newer|incoming|second|theirs?",
}
_KEPT = "|".join(f"(?P<{kept}>{words})" for kept, words in _KEPT_BY_WORDS.items())
_KEEPING = (
    rf"(?:keep|take|use|prefer|keeping|taking|using|in favou?r of) (?:the )?(?:{_KEPT})"
    r"(?: (?:sets of )?(?:labels|ones|boxes|annotations|versions?))?"
)
_STATES_BY_WORDS = {
    "labelled": "(?:fully )?(?:labell?ed|annotated)|done|finished|complete",
    "partly_labelled": "part(?:ial)?ly[ _]labell?ed|incomplete|unfinished",
    "unlabelled": "(?:un|not )labell?ed",
}
_STATE = "|".join(f"(?P<{state}>{words})" for state, words in _STATES_BY_WORDS.items())
_SETTLING = r"(?:settle|resolve|fix|sort out|end|clear)"


def _set_state(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    selection = surroundings.selection_in(parts["which"])
    state = next((state for state in _STATES_BY_WORDS if state in parts), None)
    params = {"state": state} if state else {}
    return [on_images("set_label_state", params, selection)]


def _settle(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    selection = surroundings.selection_in(parts["which"])
    kept = next((kept for kept in _KEPT_BY_WORDS if kept in parts), None)
    params = {"keep": kept} if kept else {}
    return [on_images("settle_conflicts", params, selection)]


WORDINGS: tuple[Wording, ...] = (
    (rf"set the label state of {WHICH} to (?:{_STATE})", _set_state),
    (rf"(?:mark|flag|set|treat|count|consider) {WHICH} (?:as|to) (?:{_STATE}){REST}", _set_state),
    (rf"mark {WHICH}(?<! are)(?<! is)(?<! not) (?:{_STATE})", _set_state),
    (rf"(?:refresh|update) the label states{REST}", _set_state),
    (
        rf"{_SETTLING} (?P<which>.*?)(?:label )?conflicts?(?P<rest>.*?)"
        rf"(?:,? (?:and |by )?{_KEEPING})?",
        _settle,
    ),
    (rf"(?:for |on )?(?:the |all )?(?:label )?conflicts?(?P<rest>.*?)[:,]? {_KEEPING}", _settle),
    (rf"{_KEEPING} (?:in|for|on|where) .*\bconflict\w*(?P<rest>.*)", _settle),
)
