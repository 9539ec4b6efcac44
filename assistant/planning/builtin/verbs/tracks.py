"""Reads verdicts on tracks, such as "join tracks 3 and 7" or "track 4 is a bus"."""

import re
from typing import NamedTuple

from agenticvision.assistant.planning.builtin.lexicon import QUOTED
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.verbs.wordings import Read, Wording, require_definite
from agenticvision.assistant.plans import NotUnderstoodError, Params, PlanStep, Scope, UnfitError

_TRACK = r"track(?:let)?s?"
_NUMBER = r"(?:(?:no\.?|nr\.?|number|id) ?)?#?\d+"
_FILE = r"[\w./-]+\.(?:mp4|mov|avi|mkv|webm|m4v|mpe?g|ts|wmv)"
_LIST = rf"{_NUMBER}(?:(?: ?[,+&] ?(?:and )?| and | ?- ?| to | through )(?:{_TRACK} ?)?{_NUMBER})*"
_NAMED = rf"(?:the )?(?:(?P<kind>[\w-]+) )?{_TRACK} ?(?P<numbers>{_LIST})"
_WHICH = rf"(?P<which>(?:.*\b)?{_TRACK}(?:\b|\d).*?)"
_CLASS = rf"(?:an? |the class |class )?(?P<label>{QUOTED}|[\w-]+(?: [\w-]+)?)"
_AT = (
    r",? (?:at|on|from|before|(?P<is_after>after))(?: the)? (?:frame|still|image) ?#?(?P<frame>\d+)"
)
_PLACE = r"(?P<rest> (?:in|of|on|from) (?!frame\b).+)?"

_ACCEPTING = r"accept|approve|confirm|keep|ok(?:ay)?"
_REJECTING = r"reject|discard|drop|delete|remove|dismiss|bin|kill|throw (?:out|away)|get rid of"
_RENAMING = r"re-?name|re-?label|re-?class(?:ify)?|change|label|mark|make|set|correct"
_JOINING = r"join|merge|link|combine|connect|stitch|fuse|unite"
_SPLITTING = r"split|cut|break|divide"
_RIGHT = r"right|correct|good|fine|ok(?:ay)?|accepted|real"
_WRONG = (
    r"wrong|bad|false|bogus|junk|rejected|nothing|(?:an? )?(?:false (?:positive|alarm)|ghost)s?"
)
_IS = r"(?:is|are|looks?|should be)(?: (?:actually|really|all|both))?"
_ONE_OBJECT = r"(?:the same|one)(?: \w+)?"
_FILLERS = (
    r"\b(?:all|of|the|every|each|remaining|other|rest|open|unreviewed|undecided|pending|waiting"
    r"|predicted|auto|model's|these|those)\b"
)
_MOST_IN_A_RANGE = 1000


class _Tracks(NamedTuple):
    """The arguments that say which tracks, and the samples that those are in."""

    params: Params
    where: Scope | None


def _verdict(verdict: str) -> Read:
    def read(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
        return _steps(verdict, _surely_tracks_in(parts["which"], surroundings))

    return read


def _accept(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """Tracks that are not named one by one are taken as any predictions are."""
    tracks = _surely_tracks_in(parts["which"], surroundings)
    if tracks is None or tracks.params:
        return _steps("accept", tracks)
    if re.search(r"\b(?:all|every|remaining|rest|other)\b", parts["which"], re.I):
        return _steps("accept", tracks)
    return [PlanStep(action="accept_labels", where=tracks.where)]


def _take(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    which, is_accepted = re.subn(r"\b(?:accepted|approved|reviewed) ", "", parts["which"])
    tracks = _tracks_in(which, surroundings)
    if tracks is None:
        return None

    params = {"confident": False} if is_accepted or tracks.params else {}
    verdicts = _steps("accept", tracks) if tracks.params else []
    return [*(verdicts or []), PlanStep(action="accept_labels", params=params, where=tracks.where)]


def _rename(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    tracks = _tracks_in(parts["which"], surroundings)
    label = _class_called(parts["label"].strip("\"'`"), surroundings)
    return _steps("rename", tracks, label=label)


def _split(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    tracks = _tracks_in(parts["which"], surroundings)
    if tracks is None or "tracks" not in tracks.params:
        return None
    if "frame" not in parts:
        raise UnfitError("On which frame does the other object begin? Say “… at frame 120”.")
    return _steps("split", tracks, frame=int(parts["frame"]) + ("is_after" in parts))


def _join(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """In "join track 7 into 3", it is 3 that keeps its number."""
    which = parts["which"]
    if pair := re.fullmatch(rf"(.*\d) (?:in|on)?to (?:{_TRACK} ?)?({_NUMBER})(.*)", which, re.I):
        which = re.sub(r"#?\d+", lambda first: f"{pair[2]}, {first[0]}", pair[1], count=1) + pair[3]

    tracks = _tracks_in(re.sub(r" with ", " and ", which), surroundings)
    if tracks and len(tracks.params.get("tracks", ())) < 2:
        raise UnfitError("Which tracks are one object? Say, for instance, “join tracks 3 and 7”.")
    return _steps("join", tracks)


def _list(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    tracks = _tracks_in(parts["which"], surroundings)
    if tracks is None or "tracks" in tracks.params:
        return None
    return [PlanStep(action="list_tracks", params=tracks.params, where=tracks.where)]


def _carry(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    return [PlanStep(action="carry_corrections", where=_samples_in(parts["which"], surroundings))]


def _steps(verdict: str, tracks: _Tracks | None, **values: object) -> list[PlanStep] | None:
    if tracks is None:
        return None
    params = {"verdict": verdict, **tracks.params, **values}
    return [PlanStep(action="review_tracks", params=params, where=tracks.where)]


def _surely_tracks_in(text: str, surroundings: Surroundings) -> _Tracks | None:
    """For a verb that can only mean a verdict, so that no other step is tried in its place."""
    try:
        return _tracks_in(text, surroundings)
    except NotUnderstoodError as error:
        raise UnfitError(str(error)) from None


def _tracks_in(text: str, surroundings: Surroundings) -> _Tracks | None:
    """Returns None if the words are about something else, as "the frames without tracks" are."""
    if named := re.fullmatch(rf"{_NAMED}(?P<rest>\W.*)?", text, re.I):
        if named["kind"] and not _known_class(named["kind"], surroundings):
            raise NotUnderstoodError([named["kind"]])
        numbers, rest = _numbers_in(named["numbers"]), named["rest"] or ""
        if file := re.fullmatch(rf" (?:in|of|on|from) (?:the video )?({_FILE})", rest, re.I):
            return _Tracks({"tracks": [f"{file[1]}#{number}" for number in numbers]}, None)
        return _Tracks({"tracks": list(map(str, numbers))}, _samples_in(rest, surroundings))

    described = re.fullmatch(rf"(?P<before>.*?)\b{_TRACK}\b(?P<rest>.*)", text, re.I)
    if not described or re.search(
        r"\b(?:with|without|per|by|frames|images|videos)\b", described[1]
    ):
        return None

    # Without a number, "track" is seldom one of ours, as in "keep track of the boats".
    if not re.search(r"\btrack(?:let)?s\b|\b(?:every|each)\b", text, re.I):
        if re.fullmatch(r"(?:the|this|that|an?) track", text, re.I):
            raise UnfitError("Which track? Give its number, as in “track 3”.")
        return None

    names = re.split(r",| and | or ", re.sub(_FILLERS, "", described["before"], flags=re.I))
    names = [name.strip() for name in names if name.strip()]
    if unknown := [name for name in names if not _known_class(name, surroundings)]:
        raise NotUnderstoodError(unknown, "Name tracks by their numbers or by their class.")

    classes = [_class_called(name, surroundings) for name in names]
    where = _samples_in(described["rest"], surroundings)
    return _Tracks({"classes": classes} if classes else {}, where)


def _samples_in(text: str, surroundings: Surroundings) -> Scope | None:
    selection = surroundings.selection_in(text.strip())
    require_definite(selection)
    if selection.scope.boxes:
        raise NotUnderstoodError([text.strip()], "Name tracks by their numbers or by their class.")
    return selection.where


def _numbers_in(text: str) -> list[int]:
    numbers: list[int] = []
    for match in re.finditer(rf"(?P<is_end>(?:-|\bto|through) ?(?:{_TRACK} ?)?#?)?(\d+)", text):
        number = int(match[2])
        if match["is_end"] and not 0 < number - numbers[-1] <= _MOST_IN_A_RANGE:
            raise NotUnderstoodError([text], "Which tracks are those? List their numbers.")
        numbers += range(numbers[-1] + 1, number + 1) if match["is_end"] else [number]
    return numbers


def _known_class(word: str, surroundings: Surroundings) -> str | None:
    """With no dataset to look in, any word may be a class."""
    inventory = surroundings.inventory
    if inventory is None:
        return word
    forms = (word.lower(), word.lower().removesuffix("s"), word.lower().removesuffix("es"))
    known = (*inventory.classes, *inventory.predicted_classes, *inventory.frame_classes)
    return next((name for form in forms for name in known if name.lower() == form), None)


def _class_called(word: str, surroundings: Surroundings) -> str:
    return _known_class(word, surroundings) or word


WORDINGS: tuple[Wording, ...] = (
    (
        r"(?:carry|propagate|spread|interpolate)(?: over| on)? (?:my |the |all |our )*"
        r"(?:(?:box|key ?frame|track) )?(?:corrections?|edits?|fixes|changes|corrected box(?:es)?)"
        r"(?: (?:over )?(?:to|along|across|through|onto) (?:the |their |its )?(?:\w+ )?"
        rf"(?:neighbou?rs|frames|boxes|{_TRACK}))?{_PLACE}",
        _carry,
    ),
    (rf"(?:re-?interpolate|refill|redraw) (?:the |all |my )*{_TRACK}{_PLACE}", _carry),
    (
        rf"(?:accept|take|move|copy|put|promote|merge|add) {_WHICH} (?:in)?to (?:the |my )?"
        r"(?:ground[ _]truth|labels)",
        _take,
    ),
    (rf"apply {_WHICH}", _take),
    (
        rf"(?:clear|reset|take back|remove|undo) (?:the |my |all )*verdicts? "
        rf"(?:on|of|for|from) {_WHICH}",
        _verdict("clear"),
    ),
    (rf"un-?(?:accept|reject) {_WHICH}", _verdict("clear")),
    (rf"(?:{_ACCEPTING}) (?!only\b|\d|at most){_WHICH}", _accept),
    (rf"(?:{_REJECTING}) {_WHICH}", _verdict("reject")),
    (rf"(?:{_SPLITTING}) (?:up )?{_WHICH}(?: in (?:two|2))?(?:{_AT}{_PLACE})?", _split),
    (
        rf"(?:{_JOINING}) (?:up |together )?(?P<which>(?:the )?(?:\w+ )?{_TRACK}.*?)"
        r"(?: together| into one(?: track)?)?",
        _join,
    ),
    (rf"{_WHICH} (?:{_IS} {_ONE_OBJECT}|belong together)", _join),
    (rf"(?:mark )?{_WHICH} (?:{_IS}|as) (?:{_RIGHT})", _verdict("accept")),
    (rf"(?:mark )?{_WHICH} (?:{_IS}|as) (?:{_WRONG})", _verdict("reject")),
    (
        rf"(?:{_RENAMING}) (?:the class of )?{_WHICH} "
        rf"(?:to|as|into|->|(?<=\d )(?=an? )) ?{_CLASS}{_PLACE}",
        _rename,
    ),
    (
        rf"(?P<which>{_TRACK} ?{_LIST}.*?) {_IS} (?=an? |{QUOTED}){_CLASS}(?:, not an? \w+)?",
        _rename,
    ),
    (rf"(?:list|review|go through|show(?: me)?) {_WHICH}", _list),
)
