"""Reads the values of the steps that make a training set."""

import re

from agenticvision.assistant.phrasebook import entry_of
from agenticvision.assistant.planning.builtin.lexicon import IMAGES, any_of
from agenticvision.assistant.planning.builtin.operations import operations_in
from agenticvision.assistant.planning.builtin.readers.named_values import SEED
from agenticvision.assistant.planning.builtin.words import Words, as_number
from agenticvision.assistant.plans import Params, UnfitError
from agenticvision.storage.splits import HELD_OUT, SPLITS

_A_FEW = 3
_ROUNDING = 0.011  # As in 33/33/33.
_HELD_OUT_OF_TWO = 0.2  # For "split into train and val".
_LARGEST_SUM_OF_SHARES = 1.001  # Amounts that add up to more are percentages.


def read_transform(words: Words) -> Params:
    return {"operations": operations_in(words)}


def read_augment(words: Words) -> Params:
    copies = words.number(
        r"§ ?(?=(?:[\w-]+,? ){0,4}?"
        r"(?:cop\w+|vari\w+|versions?|times|per|augmentations)\b)(?!x\d| ?(?:%|deg|°|px|pix))",
        r"§ ?x\b(?! ?\d)",
        r"(?<![\d ]) x ?(\d)\b",
    )
    return {
        "seed": words.number(SEED),
        "copies": copies or _copies_to_multiply(words),
        "balance": words.has(any_of("imbalance")) or None,
        "operations": operations_in(words),
    }


def read_split(words: Words) -> Params:
    seed = words.number(SEED)
    if words.has(rf"(?:out|aside|back|reserve|keep|put) \d+ {IMAGES}"):
        raise UnfitError("Which share should I hold out? I split by shares, as in “20% for val”.")
    groupings = words.take_all(
        r"\b(?:by|per|each|same|whole|no) (video|camera|scene|batch|track)\w*"
    )
    return {
        "seed": seed,
        "by": list(dict.fromkeys(match[1].lower() for match in groupings)),
        "shares": _shares_in(words),
    }


def read_thin(words: Words) -> Params:
    is_a_few = words.take(r"\ba few(?=.*\btracks?\b)")
    by = words.first(r"\b(?:by|per|each|every|all) (?:the )?(camera|scene|track)s?\b")
    by = by or words.first(r"\bthe (camera|scene|track)s\b")
    is_factor = words.has(r"\d ?(?:%|percent|x\b|times|/|fps|sec)|(?:by|factor of) \d|\.\d")
    if is_factor:
        raise UnfitError(entry_of("thin").asks["keep"])
    return {"keep": words.number() or (is_a_few and _A_FEW) or None, "by": by and by.lower()}


def read_select(words: Words) -> Params:
    return {"count": words.number()}


def _copies_to_multiply(words: Words) -> int | None:
    if words.has(r"\bdouble"):
        return 1
    if words.has(r"\btriple"):
        return 2
    return None


def _shares_in(words: Words) -> dict[str, float]:
    unwanted = words.first(r"\b(?:no|without(?: an?)?) (val|test)\w*(?: set| split)?")
    if unwanted:
        wanted = [split for split in SPLITS if split != unwanted.lower()]
        shares = _shares_among(Words(f"{words.text} {' '.join(wanted)}"))
        words.take_all(r"\d*\.?\d+")
        if list(shares) != wanted:
            raise UnfitError(f"Which shares should {' and '.join(wanted)} have? Give two.")
        return shares
    return _shares_among(words)


def _shares_among(words: Words) -> dict[str, float]:
    named_splits = [name.lower() for name in re.findall(r"\b(train|val|test)", words.text, re.I)]
    shares = [as_number(match[1]) for match in words.take_all(r"(?<![\d.])(\d*\.?\d+)")]
    if len(shares) > 1 and sum(shares) == 10:  # As in 8:1:1.
        shares = [tenths / 10 for tenths in shares]
    elif sum(shares) > _LARGEST_SUM_OF_SHARES:
        shares = [percentage / 100 for percentage in shares]
    is_rest = len(shares) == 2 and sum(shares) < 1 and named_splits == ["val", "test"]
    if is_rest:  # As in "10% for val and 10% for test".
        return dict(zip(SPLITS, [round(1 - sum(shares), 6), *shares], strict=True))
    if len(shares) > 1 and abs(sum(shares) - 1) > _ROUNDING:
        raise UnfitError(f"Which shares do you mean? These add up to {sum(shares):.0%}.")

    if len(shares) == 1:
        return _shares_around(shares[0], named_splits)
    if not shares and len(set(named_splits)) == 2 and len(set(named_splits) - set(HELD_OUT)) == 1:
        return _shares_around(_HELD_OUT_OF_TWO, named_splits)
    splits = list(dict.fromkeys(named_splits))
    if len(splits) != len(shares):
        splits = list(SPLITS)
    return dict(zip(splits, shares, strict=False))


def _shares_around(share: float, named_splits: list[str]) -> dict[str, float]:
    """Completes "hold out 20% for testing" and "80% for training"."""
    held_out_splits = [name for name in named_splits if name in HELD_OUT]
    held_out_split = held_out_splits[-1] if held_out_splits else "test"
    names_training = len(held_out_splits) < len(named_splits)
    held_out = min(share, 1 - share) if names_training else share
    return {"train": round(1 - held_out, 6), held_out_split: round(held_out, 6)}
