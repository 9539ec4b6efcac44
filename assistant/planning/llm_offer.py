"""Ranks the steps that a request may need, and describes them to a language model."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from agenticvision.assistant.actions import actions
from agenticvision.assistant.phrasebook import entry_of
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.registry import AnyStep

_CLAUSE_END = re.compile(r"[,;]|\.\s|\b(?:and|then)\b")


def ranked_steps(request: str) -> list[str]:
    """Returns the names of all steps, the likeliest first.

    It compares letters with each step's summary and examples, and so loads no second model.
    """
    wordings = [(name, text) for name, action in actions().items() for text in _wordings_of(action)]
    scores = likeness(request, [text for _, text in wordings])
    return list(dict.fromkeys(wordings[place][0] for place in np.argsort(-scores, kind="stable")))


def likeness(request: str, texts: Sequence[str]) -> Any:
    """Returns how like each text is to the request, or to the clause of it that it fits best."""
    vectorizer, vectors = _indexed(tuple(texts))
    clauses = vectorizer.transform([request, *_CLAUSE_END.split(request)])
    return (vectors @ clauses.T).toarray().max(axis=1)


def describe_step(action: AnyStep) -> str:
    parameters = ", ".join(_describe_parameter(parameter) for parameter in action.parameters)
    return f"- {action.name}({parameters}): {action.summary}"


def _wordings_of(action: AnyStep) -> list[str]:
    examples = entry_of(action.name).examples.split(";")
    return [action.name.replace("_", " "), action.label, action.summary, *examples]


@lru_cache(maxsize=8)
def _indexed(texts: tuple[str, ...]) -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
    return vectorizer, vectorizer.fit_transform(texts)


def _describe_parameter(parameter: Parameter) -> str:
    value_type = "|".join(parameter.choices) or parameter.type.__name__.lower()
    if parameter.pairs:
        value_type = "mapping"
    elif parameter.many:
        value_type = f"list of {value_type}"

    name = parameter.name if parameter.required else f"{parameter.name}?"
    return f"{name}: {value_type} ({parameter.description})"
