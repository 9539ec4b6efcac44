"""Tells what is meant by the words that somebody types while a step waits."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto


class Meaning(Enum):
    YES = auto()
    YES_TO_ALL = auto()
    NO = auto()
    CANCEL = auto()
    QUESTION = auto()
    CHANGE = auto()
    ADDITION = auto()
    """It asks for a further step, as in "yes, and then export it"."""
    UNCLEAR = auto()
    """It neither agrees nor refuses, as with "maybe" or "no, go ahead"."""
    OTHER = auto()
    """It may be a change, or a new request."""


@dataclass(frozen=True)
class Utterance:
    """What was meant, and the text without a "yes but" or the like at its start."""

    meaning: Meaning
    text: str

    @property
    def is_verdict(self) -> bool:
        return self.meaning in (Meaning.YES, Meaning.YES_TO_ALL, Meaning.NO, Meaning.CANCEL)


_YES = (
    r"y+|y+[aeu]+[ahp]*s*|y+s+e*|yez|aye|o+k+(?:a+y+|e+y|y|ie|e)?|k+|sure(?: thing)?|fine"
    r"|al+ ?right|ap+ro+ve?d?|confirm(?:ed)?|agreed?|accept(?:ed)?|correct|right|exactly"
    r"|absolutely|definitely|certainly|of course|good|great|perfect|cool|lgtm|affirmative"
    r"|proce+de?|continue|(?:lets )?go(?: ahead| on| for)?|go?ahead|carry on|please do"
    r"|(?:lets )?(?:do|run|ship|apply)(?= (?:it|that|this|so)\b)|why not|no problem"
    r"|(?:looks?|sounds?|seems|all) (?:good|fine|right|ok(?:ay)?|great)"
)
_ALL = r"(?:to |for |do |run )?(?:all(?! of)(?: (?:the )?steps)?|everything)|^a$"
_NO = (
    r"n+|no+|no+pe?|na+h*|naw|nay|negative|den(?:y|ied)|reject(?:ed)?|decline|skip|no way"
    r"|leave(?: (?:it )?out)?|(?:rather|better|please) not|dont(?: do)?"
    r"|not (?:now|yet|really|this|that|ok(?:ay)?)"
)
_CANCEL = (
    r"ca[nm]?c?[ecl]{2,4}|canel|stop+|abort|quit|q|exit|halt|never ?mind|nvm|nm|forget(?: about)?"
    r"|scrap|scratch|give up|call it off"
)
_HESITATION = r"maybe|perhaps|wait|hold on|hang on|not sure|i dont know|idk|dunno|hm+|um+|uh+"
_FILLER = (
    r"please|pl[sz]|thanks?(?: you)?|thx|ty|it|that|thats|this|the|step|one|plan|request|then|so"
    r"|just|now|oh|well|actually|i|to me|by me|is|mate|man|all of (?:it|them)"
)
_PARTS = re.compile(
    rf"(?:(?P<hesitation>{_HESITATION})|(?P<yes>{_YES})|(?P<no>{_NO})|(?P<cancel>{_CANCEL})"
    rf"|(?P<all>{_ALL})|{_FILLER})(?: |$)"
)
_SYMBOLS = {"👍": " yes ", "✅": " yes ", "+1": " yes ", "👎": " no ", "❌": " no "}
_THEM = r"(?: (?:it|them|those|these|that|anything|away))?(?: please)?"

# A bare "no" belongs to the change, as in "no person boxes".
_OPENING = re.compile(
    r"(?:(?:yes+|yeah|yep|yup|ok(?:ay)?|sure|fine|alright|approved?|go ahead|do it|please"
    r"|actually|wait|hm+|sorry)\b[\s,.;:!-]*"
    r"|(?:no+|nope|nah)(?:\s*[,.;:!-]+\s*|\s+(?=(?:only|just|but|wait|keep|use|make|i mean)))"
    r"|but\s+|i meant?\s+|now\s+(?=only|just))+",
    re.IGNORECASE,
)
_POLITE = re.compile(
    r"(?:(?:can|could|would|will) (?:you|u|we)|(?:what|how) about|why (?:not|don'?t (?:you|we)))"
    r"(?: please)?\s+",
    re.IGNORECASE,
)
_ASKING_TO_BE_TOLD = re.compile(
    r"(?:tell|show|list|count|explain|say|tally"
    r"|(?:the |total )?(?:number|num|#|share|percentage) of)\b",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"(?:what'?s?|which|why|who|when|where|how|should|shall|is|are|was|were|does|did|has|any"
    r"|(?:do|have|can|will|would) (?:i|we|it|this|that|they|any))\b",
    re.IGNORECASE,
)
_ADDITION = re.compile(r"(?:and )?(?:then|afterwards|after that|next)\b[\s,]*", re.IGNORECASE)
_CHANGE = re.compile(
    r"(?:only|just|except|excluding|exclude|keep|leave|spare|skip|not|no|don'?t|do not|without"
    r"|instead|also|use|make (?:it|that)|change (?:it|that)|as|with|to|at|under)\b"
    r"|.*\binstead\b|.*\b(?:only|too|as well)$",
    re.IGNORECASE,
)


def understand(text: str, verbs: Collection[str] = ()) -> Utterance:
    """Only words that say nothing but yes are a yes.

    Args:
        text: What was typed.
        verbs: Words for what the waiting step does, so that "yes, delete them" is a yes.
    """
    text = text.strip()
    if verdict := _verdict_in(text, verbs):
        return Utterance(verdict, text)

    opening = _OPENING.match(text)
    rest = text[opening.end() :] if opening else text
    if addition := _ADDITION.match(rest):
        return Utterance(Meaning.ADDITION, rest[addition.end() :])
    if is_question(rest):
        return Utterance(Meaning.QUESTION, rest)

    if polite := _POLITE.match(rest):
        rest = rest[polite.end() :]
    rest = rest.rstrip("? ")
    is_qualified = opening and re.search(r"\b(?:but|no|i meant?)\b", opening[0], re.IGNORECASE)
    is_change = is_qualified or _CHANGE.match(rest)
    return Utterance(Meaning.CHANGE if is_change else Meaning.OTHER, rest)


def is_question(text: str) -> bool:
    """Whether it asks to be told something. "Can you remove them?" asks for a change."""
    text = text.strip()
    if polite := _POLITE.match(text):
        return bool(_ASKING_TO_BE_TOLD.match(text[polite.end() :]))
    if _QUESTION.match(text) or _ASKING_TO_BE_TOLD.match(text):
        return True
    return text.endswith("?") and not _CHANGE.match(text)


def _verdict_in(text: str, verbs: Collection[str]) -> Meaning | None:
    words = _plain_words(text)
    if not words:
        return Meaning.UNCLEAR
    if verbs:
        words = re.sub(rf"(?<= )(?:{'|'.join(map(re.escape, verbs))}){_THEM}$", "", words).strip()

    said = []
    place = 0
    while place < len(words):
        part = _PARTS.match(words, place)
        if part is None:
            return None
        said += [part.lastgroup] if part.lastgroup else []
        place = part.end()

    # "Are you sure?" comes as "sure?" too.
    return Meaning.UNCLEAR if "?" in text else _verdict_of(said)


def _plain_words(text: str) -> str:
    for symbol, word in _SYMBOLS.items():
        text = text.replace(symbol, word)
    without_apostrophes = re.sub(r"['\u2019]", "", text.lower())
    return " ".join(re.findall(r"\w+", without_apostrophes)).replace("do not", "dont")


def _verdict_of(said: list[str]) -> Meaning:
    """The last word decides for a refusal, as in "yeah no". An approval must be all yes."""
    decisive = [part for part in said if part != "all"]
    if "cancel" in said and decisive[-1] != "yes":
        return Meaning.CANCEL
    if decisive[-1:] == ["no"]:
        return Meaning.CANCEL if "all" in said else Meaning.NO
    if said and set(decisive) <= {"yes"}:
        return Meaning.YES_TO_ALL if "all" in said else Meaning.YES
    return Meaning.UNCLEAR
