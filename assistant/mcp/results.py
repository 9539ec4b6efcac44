"""Puts all that an MCP tool has returned into words."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcp import types


def sections_of(result: "types.CallToolResult") -> list[str]:
    """Returns its text, its structured content and its attachments, as far as it has them."""
    from mcp import types

    texts = [part.text for part in result.content if part.type == "text"]
    links = [_link_in_words(part) for part in result.content if part.type == "resource_link"]
    media = [
        f"[{part.type}, {part.mime_type}]"
        for part in result.content
        if isinstance(part, types.ImageContent | types.AudioContent)
    ]
    resources = [_resource_in_words(part) for part in result.content if part.type == "resource"]

    structured = []
    if result.structured_content is not None and not _repeats(result.structured_content, texts):
        structured = [json.dumps(result.structured_content, ensure_ascii=False)]

    sections = (texts, structured, links + media, resources)
    return ["\n".join(lines) for lines in sections if lines]


def _link_in_words(link: "types.ResourceLink") -> str:
    description = f" ({link.description})" if link.description else ""
    return f"{link.title or link.name}: {link.uri}{description}"


def _resource_in_words(embedded: "types.EmbeddedResource") -> str:
    resource = embedded.resource
    content = getattr(resource, "text", f"[{resource.mime_type or 'binary data'}]")
    return f"{resource.uri}:\n{content}"


def _repeats(structured: object, texts: list[str]) -> bool:
    """Servers are advised to send it as text too. Many wrap a plain value as {"result": value}."""
    values = [_value_of(text) for text in texts]
    return any(
        structured in (said, {"result": said}) for said in (*texts, *values, texts, values) if said
    )


def _value_of(text: str) -> object:
    with suppress(ValueError):
        return json.loads(text)
    return text
