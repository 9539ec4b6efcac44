"""Text for the App's forms, which read it as Markdown."""

import re


def as_is(text: str) -> str:
    return re.sub(r"([\\`*_~<>\[\]!#&|+$-]|(?<=\d)[.)](?= ))", r"\\\1", text)
