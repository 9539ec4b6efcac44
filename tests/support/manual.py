"""Reads the manual's Markdown."""

from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from support.processes import CHECKOUT

DOCS = CHECKOUT / "docs"
WRITTEN_PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


class Block(NamedTuple):
    language: str
    code: str
    line: int


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def blocks_of(page, *languages):
    fences = [token for token in tokens_of(page) if token.type == "fence"]
    return [
        Block(fence.info, fence.content, fence.map[0] + 1)
        for fence in fences
        if fence.info in languages
    ]


def rows_of(page):
    """Returns each row of the page's tables, as its cells by their column's heading."""
    rows = []
    tokens = tokens_of(page)
    for token, following in pairwise(tokens):
        if token.type == "table_open":
            headings = []
        elif token.type == "th_open":
            headings.append(following.content)
        elif token.type == "tr_open" and following.type == "td_open":
            rows.append({})
        elif token.type == "td_open":
            rows[-1][headings[len(rows[-1])]] = following.content
    return rows
