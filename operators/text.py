"""Text for the App's forms, which read it as Markdown."""

import re

_MARKUP = re.compile(r"[\\`*_~<>\[\]!#&|+$-]|(?<=\d)[.)](?= )")


def escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
