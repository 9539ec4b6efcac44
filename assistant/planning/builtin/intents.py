"""Tells what a clause asks for, by a classifier on its meaning and its letters.

An intent is the name of an entry in the phrasebook: a step, a goal, `MORE` or `OTHER`.
"""

import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from agenticvision.assistant.phrasebook import Trait, entry_of
from agenticvision.assistant.planning.builtin import lexicon
from agenticvision.assistant.planning.builtin.examples import examples
from agenticvision.assistant.planning.builtin.lexicon import any_of
from agenticvision.assistant.planning.sentences import embed, embed_cached
from agenticvision.vision.pixels import Floats

MORE = "more"
"""The clause leaves something to the assistant."""
OTHER = "other"
"""The clause asks for something that cannot be done, or is too vague."""
NO_STEP = (OTHER, MORE)

_LEAST_SIMILARITY = 0.3  # A clause that is less like any example is about something else.

# The weights of the other features, beside that of the sentence's vector.
_LETTERS_WEIGHT = 0.7
_VERB_WEIGHT = 0.4
_KEYWORD_WEIGHT = 0.4

# Kinds of word of which the encoder knows too little, and which a few examples cannot cover.
_KEYWORDS = (
    any_of("formats"),
    any_of("detectors"),
    any_of("outside"),
    any_of("imbalance"),
    lexicon.ANY_KIND,
    lexicon.VERSION,
    lexicon.SIZE,
    "NIQE",
    "the folder",
    r"\b(de|un)-?(haz|fog|nois|rain|blur|block|speck|mist)",
    r"\b(class|categor|label names?)",
    r"\b(box|annotat|label)",
    r"\b(sigma|kernel|degrees|gauss)",
)

# Words that say nothing of the intent, and what the classifier sees in their place.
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


class Guess(NamedTuple):
    intent: str
    probability: float


def intents_of(clause: str) -> dict[str, float]:
    """Returns the probability of each intent, the likeliest first."""
    return _classifier().probabilities(clause)


def best_guess(clause: str) -> Guess:
    return Guess(*next(iter(intents_of(clause).items())))


class IntentClassifier:
    """A logistic regression on a clause's vector, runs of letters, first word and keywords."""

    def __init__(self, by_intent: dict[str, list[str]]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression

        texts: list[str] = []
        intents: list[str] = []
        vectors = []
        for intent, phrases in by_intent.items():
            generic_phrases = [_generic(phrase) for phrase in phrases]
            texts += generic_phrases
            intents += [intent for _ in phrases]
            vectors.append(embed_cached(generic_phrases))
        self._vectors = np.concatenate(vectors)

        self._letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 5), sublinear_tf=True)
        self._letters.fit(texts)
        self._verbs = TfidfVectorizer(analyzer=lambda text: text.lower().split()[:1])
        self._verbs.fit(texts)

        self._model = LogisticRegression(C=30, class_weight="balanced", tol=1e-3, max_iter=300)
        with threadpool_limits(1):  # On a busy machine, threads make this many times slower.
            self._model.fit(self._features(texts, self._vectors), intents)

    def probabilities(self, clause: str) -> dict[str, float]:
        texts = [_generic(clause)]
        vectors = embed(texts)
        if (self._vectors @ vectors[0]).max() < _LEAST_SIMILARITY:
            return {OTHER: 1.0}

        (scores,) = self._model.predict_proba(self._features(texts, vectors))
        intents = self._model.classes_
        return {str(intents[index]): float(scores[index]) for index in np.argsort(-scores)}

    def _features(self, texts: list[str], vectors: Floats) -> Any:
        from scipy.sparse import hstack

        keywords = [[bool(re.search(word, text, re.I)) for word in _KEYWORDS] for text in texts]
        columns = [
            vectors,
            _LETTERS_WEIGHT * self._letters.transform(texts),
            _VERB_WEIGHT * self._verbs.transform(texts),
            _KEYWORD_WEIGHT * np.array(keywords),
        ]
        return hstack(columns).tocsr()


def _generic(clause: str) -> str:
    for pattern, stand_in in _STAND_INS:
        clause = re.sub(pattern, stand_in, clause, flags=re.I)
    return clause


@cache
def _classifier() -> IntentClassifier:
    """It leaves out the steps that have a grammar, whose words fit so many other requests."""
    has_grammar = {Trait.TAKES_ALL, Trait.COUNTS}
    by_intent = examples().items()
    return IntentClassifier(
        {intent: texts for intent, texts in by_intent if not has_grammar & entry_of(intent).traits}
    )
