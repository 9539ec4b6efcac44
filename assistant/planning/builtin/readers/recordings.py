"""Reads what a request says of its files' cameras and times, and of the part of a video to take."""

from contextlib import suppress

from agenticvision.assistant.planning.builtin.lexicon import QUOTED
from agenticvision.assistant.planning.builtin.words import Words, as_number, compiled
from agenticvision.assistant.plans import Params
from agenticvision.core.errors import NotFoundError
from agenticvision.curation.ingest.capture.zones import zone_name

_LEAD = r"(?:\b(?:with|using|use|by|via|from|per|and) )?(?:\b(?:the|this|a|our|my) )?"
_IS = r"(?: ?[=:] ?| is | of | )"
_HAS_CODE = r"(?:\{\w*(?::\w)?\}|%[a-z])"
_PATTERN = (
    rf"{_LEAD}(?:\b(?:(?:file ?name|path|naming|name) )?(?:pattern|template){_IS}"
    r"|\b(?:(?:the )?(?:files|paths|names|they) )?(?:are |look |go )?(?:named like|named|like) )?"
    rf"""(?:["'`]([^"'`]*{_HAS_CODE}[^"'`]*)["'`]"""
    rf"""|(?<![^\s=])([^\s=]*{_HAS_CODE}(?:\S*[^\s,.;])?))"""
    r"(?: (?:as (?:the )?)?pattern)?"
)
_TABLE = r"""["'`]?((?<=["'`])[^"'`]+\.[ct]sv|[\w./\\~:+-]+\.[ct]sv)\b["'`]?"""
_MANIFESTS = (
    rf"{_LEAD}\bmanifest(?: file)?(?: at| in)?{_IS}(?:{_TABLE}|{QUOTED})",
    rf"{_LEAD}(?:(?:cameras?|times?|timestamps?|metadata|and) )+(?:\w+ )?(?:from|in) {_TABLE}",
    rf"{_LEAD}{_TABLE} (?:as|is) (?:the |a )?manifest",
    r"\b(?:with|using) ([\w./\\~:+-]*manifest[\w-]*\.[ct]sv)\b",
)

_CLOCKS = (
    r"(?:\b(?:the |their )?(?:times?|timestamps?|clocks?|cameras?|names|they) "
    r"(?:are|is|run|were) (?:set )?)?(?:\b(?:in|on|to|with|using|as) )?(?:the )?"
)
_ZONE = r"""["'`]?([a-z_]+(?:/[\w+-]+){1,2}|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|[a-z_]+)["'`]?"""
_NAMED_ZONE = rf"{_CLOCKS}\b(?:time ?zone|tz|zone){_IS}{_ZONE}"
_LIKELY_ZONES = (
    rf"{_CLOCKS}(?<![\w/])([a-z]+ [a-z]+) (?:local )?time(?: ?zone)?\b",
    rf"{_CLOCKS}(?<![\w/]){_ZONE} (?:local )?time(?: ?zone)?\b",
    rf"{_CLOCKS}(?<![\w/])((?:utc|gmt)(?:[-+]\d\d?(?::?\d\d)?)?|cet|eet"
    r"|(?-i:[A-Z]\w+/[A-Z][\w/]+))(?![\w/])",
)

_UNIT = r"(?:seconds?|secs?|s|minutes?|mins?|m|hours?|h)\b"
_PLACE = rf"(?:(?:second|minute) \d+(?:\.\d+)?|\d+(?::\d\d){{1,2}}|\d+(?:\.\d+)?(?: ?{_UNIT})?)"
_LENGTH = rf"((?:\d+(?:\.\d+)? ?)?{_UNIT})"
_OF_EACH = r"(?: (?:of|in|from) (?:each|every)(?: (?:video|clip|recording|file|one))?)?"
_NO_RATE = r"(?! ?(?:fps|frames|images|[ap]m\b)|[\w:/.-]*\w)"
_STRETCH = (
    rf"\b(?:only |just )?(?:from|between|(seconds|minutes)) ({_PLACE}) ?(?:to|until|till|and|-) ?"
    rf"({_PLACE}){_NO_RATE}{_OF_EACH}"
)
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600}


def capture_in(words: Words) -> Params:
    """Call it before a path is taken, since a pattern, a manifest and a zone all look like one."""
    return {
        "pattern": words.first(_PATTERN),
        "manifest": words.first(*_MANIFESTS),
        "timezone": words.first(_NAMED_ZONE) or _likely_zone_in(words),
    }


def span_in(words: Words) -> Params:
    if stretch := words.take(_STRETCH):
        unit = _unit_of(stretch[3]) or _unit_of(stretch[2]) or _unit_of(stretch[1] or "")
        return {"start": _seconds(stretch[2], unit), "end": _seconds(stretch[3], unit)}

    start = words.first(
        rf"\b(?:skip(?:ping)?|after|without) the first {_LENGTH}{_OF_EACH}",
        rf"\b(?:start(?:ing)?|begin(?:ning)?) (?:at|from) ({_PLACE}){_NO_RATE}{_OF_EACH}",
        rf"\bfrom ({_PLACE}) on(?:wards?)?\b",
    )
    end = words.first(
        rf"(?:\b(?:only|just) )?(?:\bthe )?\bfirst {_LENGTH}{_OF_EACH}",
        rf"\b(?:until|up to|(?:end|stop)(?:p?ing)? at) ({_PLACE}){_NO_RATE}{_OF_EACH}",
    )
    return {"start": start and _seconds(start), "end": end and _seconds(end)}


def _likely_zone_in(words: Words) -> str | None:
    """In "London time" or "in UTC", only a name that is a zone's is taken."""
    for pattern in _LIKELY_ZONES:
        match = compiled(pattern).search(words.text)
        with suppress(NotFoundError):
            if match and (name := zone_name(match[1])):
                words.take(pattern)
                return name
    return None


def _unit_of(place: str) -> str | None:
    return next((letter for letter in place.lower() if letter.isalpha()), None)


def _seconds(place: str, usual_unit: str | None = None) -> str | float:
    if ":" in place:
        return place
    number = compiled(r"[\d.]+").search(place)
    unit = _unit_of(place) or usual_unit or "s"
    return as_number(float(number[0] if number else 1) * _SECONDS_IN[unit])
