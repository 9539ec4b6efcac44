"""What a clause asks for: a classifier on its meaning and its letters, fitted to examples."""

import random
import re
from functools import cache
from typing import Any

import numpy as np

from agenticvision.assistant.planning.builtin import lexicon
from agenticvision.assistant.planning.builtin.lexicon import any_of
from agenticvision.assistant.planning.sentences import embed, embed_once

NO_STEP = ("other", "more")
_FILLINGS = 16
_FAMILIAR = 0.3  # A clause that is less like any example than this is about something else.


def intents_of(clause: str) -> dict[str, float]:
    """The chance of each, the likeliest first."""
    return _classifier().chances(clause)


def best_intent(clause: str) -> tuple[str, float]:
    return next(iter(intents_of(clause).items()))


@cache
def examples() -> dict[str, list[str]]:
    phrasebook, wordings = lexicon.load("phrasebook"), lexicon.load("wordings")
    luck = random.Random(0)

    def choose(found: re.Match[str]) -> str:
        return luck.choice((wordings["words"][found[1]] if found[1] else found[2]).split("|"))

    def filled(pattern: str) -> str:
        text, count = re.subn(r"\$(\w+)|\{([^{}]*)\}", choose, pattern)
        return filled(text) if count else " ".join(text.split())

    return {
        intent: [
            *(each.strip() for each in written.split(";")),
            *(filled(each) for each in wordings["patterns"].get(intent, []) * _FILLINGS),
        ]
        for intent, written in phrasebook.items()
    }


class Classifier:
    def __init__(self, by_intent: dict[str, list[str]]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression

        texts = [_generic(each) for some in by_intent.values() for each in some]
        self._vectors = embed_once(texts)
        self._letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 5), sublinear_tf=True)
        self._letters.fit(texts)
        self._verbs = TfidfVectorizer(analyzer=lambda text: text.lower().split()[:1]).fit(texts)
        intents = [intent for intent, some in by_intent.items() for _ in some]
        self._model = LogisticRegression(C=30, class_weight="balanced", tol=1e-3, max_iter=300)
        self._model.fit(self._features(texts, self._vectors), intents)

    def chances(self, clause: str) -> dict[str, float]:
        vector = embed(texts := [_generic(clause)])
        if (self._vectors @ vector[0]).max() < _FAMILIAR:
            return {"other": 1.0}
        chances = self._model.predict_proba(self._features(texts, vector))[0]
        return {str(self._model.classes_[i]): float(chances[i]) for i in np.argsort(-chances)}

    def _features(self, texts: list[str], vectors: Any) -> Any:
        from scipy.sparse import hstack

        signs = [[0.4 * bool(re.search(sign, text, re.I)) for sign in _SIGNS] for text in texts]
        letters, verbs = self._letters.transform(texts), self._verbs.transform(texts)
        return hstack([vectors, 0.7 * letters, 0.4 * verbs, np.array(signs)]).tocsr()


# Kinds of word of which the encoder knows too little, and which few examples can cover.
_SIGNS = (
    *map(any_of, ("formats", "detectors", "outside", "imbalance")),
    lexicon.ANY_KIND, lexicon.VERSION, lexicon.SIZE, "NIQE", "the folder",
    r"\b(de|un)-?(haz|fog|nois|rain|blur|block|speck|mist)",
    r"\b(class|categor|label names?)", r"\b(box|annotat|label)", r"\b(sigma|kernel|degrees|gauss)",
)  # fmt: skip
_STAND_INS = (
    (lexicon.ADDRESS, "the S3 bucket online"),
    (r"\byolo[\w.]*\w", "YOLO"),
    (lexicon.PATH, "the folder"),
    (lexicon.METRIC, "NIQE"),
    (rf"\b(as|called|named|message|titled) (?:{lexicon.QUOTED})", r"\1 baseline"),
    (rf"\b((?:version|snapshot|checkpoint|commit)\b.*{lexicon.NAMING}) .*", r"\1 baseline"),
    (r"(?<=\w) (?:in|on|of|from) the (?:train|val|test)\w* (?:split|set)\W*$", ""),
    (rf" to {any_of('purposes')} (?:to |up )?(?:my|our|the|this)\b.*", ""),
)


def _generic(clause: str) -> str:
    """Names that say nothing of the intent give way to one of their kind."""
    for names, stand_in in _STAND_INS:
        clause = re.sub(names, stand_in, clause, flags=re.I)
    return clause


@cache
def _classifier() -> Classifier:
    return Classifier(examples())
