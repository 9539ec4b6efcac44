"""Writes `docs/reference` from the docstrings of everything that `agenticvision` exports."""

import dataclasses
import enum
import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import griffe
import pydantic

import agenticvision as agv
from agenticvision import sdk
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import Step

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs" / "reference"
NOTICE = "<!-- Written by scripts/generate from the docstrings. Edit those, not this file. -->"

# A name is on the page of its capability's folder, or else on that of the first prefix that fits.
_PAGE_BY_PREFIX = {
    "assistant.": "assistant",
    "server.": "access",
    "curation.prepare": "quality",
    "storage.history": "versioning",
    "storage.version": "versioning",
    "storage.diff": "versioning",
    "storage.models": "detectors",
    "storage.projects": "projects",
}
_OTHER_PAGE = "basics"
_LINE_WIDTH = 100


def generated_files() -> dict[Path, str]:
    """Returns what each page should hold."""
    names_by_page = defaultdict(list)
    for name, exported in public_objects().items():
        names_by_page[_page_of(exported)].append(name)

    files = {FOLDER / "README.md": _index(names_by_page)}
    for page, names in names_by_page.items():
        entries = [_entry(name, getattr(agv, name)) for name in names]
        files[FOLDER / f"{page}.md"] = _joined([NOTICE, f"# {page.capitalize()}", *entries]) + "\n"
    return files


def public_objects() -> dict[str, Any]:
    """Returns the exported functions and then the classes, each in alphabetical order."""
    exported = {name: getattr(agv, name) for name in sorted(sdk.__all__)}
    callables = {name: value for name, value in exported.items() if callable(value)}
    return dict(sorted(callables.items(), key=lambda entry: inspect.isclass(entry[1])))


def public_members(cls: type) -> dict[str, Any]:
    """Returns the methods and properties that a class itself defines and describes."""
    members = {}
    for name, member in vars(cls).items():
        function = member.fget if isinstance(member, property) else member
        function = getattr(function, "__func__", function)
        if inspect.isfunction(function) and function.__doc__ and not name.startswith("_"):
            members[name] = member
    return members


def examples_of(documented: Any) -> list[str]:
    """Returns the code of each example in a docstring."""
    return [_code_of(section) for section in _sections_of(documented) if _is_example(section)]


def _page_of(exported: Any) -> str:
    module = exported.__module__.removeprefix("agenticvision.")
    for prefix, page in _PAGE_BY_PREFIX.items():
        if module.startswith(prefix):
            return page
    return module.split(".")[1] if module.startswith("curation.") else _OTHER_PAGE


def _index(names_by_page: dict[str, list[str]]) -> str:
    rows = []
    for page, names in sorted(names_by_page.items()):
        links = [f"[`{name}`]({page}.md#{_anchor(name, names)})" for name in names]
        rows.append([f"[{page.capitalize()}]({page}.md)", ", ".join(links)])

    introduction = (
        "These are the names of `import agenticvision as agv`. In the examples, `dataset` is a\n"
        "dataset of images, with boxes in `ground_truth`. [Steps](../steps.md) explains what all\n"
        "steps have in common, such as `samples` and effects."
    )
    return _joined([NOTICE, "# Reference", introduction, _table(["Page", "Names"], rows)]) + "\n"


def _anchor(name: str, names: list[str]) -> str:
    """GitHub numbers the headings that differ only in case, such as `plan` and `Plan`."""
    twins = [other for other in names if other.lower() == name.lower()]
    position = twins.index(name)
    return f"{name.lower()}-{position}" if position else name.lower()


def _entry(name: str, exported: Any) -> str:
    if inspect.isclass(exported):
        return _joined([f"## `{name}`", *_class_paragraphs(name, exported)])

    function = exported.function if isinstance(exported, Step) else exported
    return _joined([f"## `{name}`", _signature(f"agv.{name}", function), *_paragraphs(exported)])


def _class_paragraphs(name: str, cls: type) -> Iterator[str]:
    bases = [base.__name__ for base in cls.__bases__ if base.__name__ in sdk.__all__]
    if bases:
        yield f"Extends `{bases[0]}`."
    is_record = dataclasses.is_dataclass(cls) or issubclass(cls, pydantic.BaseModel | tuple)
    if "__init__" in vars(cls) and not (is_record or issubclass(cls, enum.Enum | Exception)):
        yield _signature(f"agv.{name}", cls)

    yield from _paragraphs(cls)
    if issubclass(cls, enum.Enum):
        yield _enum_table(cls)

    for member_name, member in public_members(cls).items():
        yield f"### `{name}.{member_name}`"
        if not isinstance(member, property):
            yield _signature(member_name, getattr(cls, member_name))
        yield from _paragraphs(member)


def _enum_table(cls: type[enum.Enum]) -> str:
    """Python drops the docstrings of members, so they are read from the source."""
    source = textwrap.dedent(inspect.getsource(cls))
    members = griffe.visit("source", filepath=Path("source.py"), code=source)[cls.__name__].members

    rows = []
    for member in cls:
        docstring = members[member.name].docstring
        rows.append(
            [f"`{member.name}`", f"`{member.value!r}`", docstring.value if docstring else ""]
        )
    return _table(["Member", "Value", "Meaning"], rows)


def _signature(name: str, function: Any) -> str:
    written = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in written:
            written.append("*")
        if parameter.name != "self":
            written.append(str(parameter.replace(annotation=parameter.empty)))

    line = f"{name}({', '.join(written)})"
    lines = textwrap.wrap(line, _LINE_WIDTH, subsequent_indent="    ")
    return "\n".join(["```text", *lines, "```"])


def _sections_of(documented: Any) -> list[griffe.DocstringSection]:
    text = inspect.cleandoc(documented.__doc__ or "")
    return griffe.Docstring(text).parse(
        "google", warnings=False, returns_multiple_items=False, returns_named_value=False
    )


def _paragraphs(documented: Any) -> Iterator[str]:
    """Yields a docstring's text, then its parameters or attributes, and then the rest."""
    descriptions: dict[str, str] = {}
    later_sections = []
    for section in _sections_of(documented):
        if isinstance(section, griffe.DocstringSectionText):
            yield section.value
        elif isinstance(
            section, griffe.DocstringSectionParameters | griffe.DocstringSectionAttributes
        ):
            descriptions |= {entry.name: entry.description for entry in section.value}
        else:
            later_sections.append(section)

    types = _types_in(documented)
    if isinstance(documented, Step):
        fields = documented.model.model_fields
        descriptions |= {name: field.description or "" for name, field in fields.items()}
    if descriptions:
        heading = "Attribute" if inspect.isclass(documented) else "Parameter"
        rows = [
            [f"`{name}`", f"`{_type_name(types[name])}`" if name in types else "", description]
            for name, description in descriptions.items()
        ]
        yield _table([heading, "Type", "Meaning"], rows)
    if isinstance(documented, Step):
        yield f"**Effects:** {_effects_in_words(documented.effects)}."

    yield from map(_rendered, later_sections)


def _types_in(documented: Any) -> dict[str, Any]:
    if isinstance(documented, Step):
        return inspect.get_annotations(documented.function)
    if isinstance(documented, property):
        return {}
    return inspect.get_annotations(inspect.unwrap(documented))


def _rendered(section: griffe.DocstringSection) -> str:
    if _is_example(section):
        return f"```python\n{_code_of(section)}\n```"
    if isinstance(section, griffe.DocstringSectionRaises):
        errors = [
            f"- `{error.annotation}`: {_one_line(error.description)}" for error in section.value
        ]
        return "\n".join(["**Raises:**", "", *errors])
    if isinstance(section, griffe.DocstringSectionAdmonition):
        return f"**{section.title}:** {section.value.contents}"

    text = " ".join(_one_line(entry.description) for entry in section.value)
    return f"**{section.kind.value.capitalize()}:** {text}"


def _is_example(section: griffe.DocstringSection) -> bool:
    return isinstance(section, griffe.DocstringSectionAdmonition) and section.title == "Example"


def _code_of(section: griffe.DocstringSection) -> str:
    return section.value.contents.removeprefix("```python").removesuffix("```").strip()


def _effects_in_words(effects: Effect) -> str:
    words = [str(effect.name).lower().replace("_", " ") for effect in effects]
    return ", ".join(words) or "none"


def _type_name(annotation: Any) -> str:
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        return _type_name(arguments[0])
    if origin is Literal:
        return " | ".join(map(repr, arguments))
    if origin in (Union, UnionType):
        return " | ".join(map(_type_name, arguments))
    if origin and arguments:
        return f"{origin.__name__}[{', '.join(map(_type_name, arguments))}]"
    if isinstance(annotation, list):
        return f"[{', '.join(map(_type_name, annotation))}]"
    if annotation is Ellipsis:
        return "..."
    return getattr(annotation, "__name__", str(annotation)).replace("NoneType", "None")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        escaped = [_one_line(cell).replace("|", r"\|") for cell in cells]
        return f"| {' | '.join(escaped)} |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def _one_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", text)


def _joined(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


def main() -> None:
    files = generated_files()
    FOLDER.mkdir(exist_ok=True)
    for path in set(FOLDER.glob("*.md")) - files.keys():
        path.unlink()
    for path, text in files.items():
        if not path.exists() or path.read_text("utf-8") != text:
            path.write_text(text, "utf-8")
            print(f"Wrote {path.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
