"""Teaches the built-in planner a new step, for one test."""

from contextlib import contextmanager
from unittest.mock import patch

from agenticvision.assistant import phrasebook
from agenticvision.assistant.planning.builtin import examples, intents, spelling, vocabulary


def forget_phrasebook():
    for cached in (
        phrasebook.entries,
        examples.examples,
        spelling._vocabulary,
        intents._classifier,
    ):
        cached.cache_clear()
    vocabulary.forget()


@contextmanager
def added_phrases(entry, folder):
    path = folder / "phrasebook.yaml"
    path.write_text(phrasebook.PHRASEBOOK_PATH.read_text() + entry)
    with patch.object(phrasebook, "PHRASEBOOK_PATH", path):
        forget_phrasebook()
        try:
            yield
        finally:
            forget_phrasebook()
