"""Reads the values of the steps that find, add and write data."""

from agenticvision.assistant.planning.builtin import phrases
from agenticvision.assistant.planning.builtin.lexicon import (
    ADDRESS,
    EVERY_DATASET,
    IMAGES,
    NAME,
    NUMBER,
    PATH,
    VERSION,
    any_of,
    load,
)
from agenticvision.assistant.planning.builtin.readers.named_values import format_in, media_in
from agenticvision.assistant.planning.builtin.readers.recordings import capture_in, span_in
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.planning.search_examples import OTHER_CAMERAS, SELECTED
from agenticvision.assistant.plans import Params, UnfitError
from agenticvision.curation.export.thinned import USUAL_FRAMES_PER_TRACK

_LIKE = r"\b(?:like|similar to|resembling|same as)"
_LIKE_THIS = (
    rf"{_LIKE} (?:(?:this|that|the selected|the highlighted)"
    r"(?: (?!(?:on|from|in|at|and)\b)\w+)?|it)\b"
    r"|\b(?:this|that|the selected) \w+(?= (?:again|elsewhere|on (?:the |any )?other))"
)
# Trains and tyres have tracks too.
_IN_TRACKS = (
    r"(?:\b(?:among|in|through) |(?<=search ))(?:the |all |our |my )?tracks\b"
    r"|(?:(?<=find )|(?<=show )|(?<=me ))(?:the |all )?tracks(?= of| with)"
)


def read_search(words: Words) -> Params:
    count = words.number(
        r"\b(?:top|best|first|max\w*|at most|up to|limit\w*(?: to)?) §",
        rf"§(?= (?:\w+ ){{0,2}}(?:{IMAGES}|match|results|hits|clips|most))",
    )
    example = words.first(PATH) or _example_pointed_at(words)
    among = "tracks" if words.take(_IN_TRACKS) else None
    if example:
        words.take(OTHER_CAMERAS)
        return {"k": count, "like": example, "among": among}
    return {"k": count, "text": phrases.subject_of(words), "among": among}


def _example_pointed_at(words: Words) -> str | None:
    if index := words.first(rf"{_LIKE} track #?(\d+)"):
        return f"track {index}"
    return SELECTED if words.take(_LIKE_THIS) else None


def read_search_all(words: Words) -> Params:
    words.take(EVERY_DATASET)
    return read_search(words)


def read_ingest(words: Words) -> Params:
    capture = capture_in(words)
    span = span_in(words)
    whole = words.take(
        r"\b(?:(?:as|keeping|keep) )?(?:whole|entire|uncut) (?:videos|clips|recordings)"
        r"|\bkeep(?:ing)? (?:them|the \w+) whole|\bas (?:a )?videos?(?: dataset)?\b"
    )
    batch = words.first(rf"\bbatch (?:called |named )?{NAME}")
    tag = words.first(rf"\btag(?:ged)? (?:them |it )?(?:as |with )?{NAME}")
    return {
        "source": words.path(),
        "fps": frame_rate_in(words),
        "batch": batch,
        "camera": words.first(rf"\bcamera (?:is |called |named )?(?=\S*[\d\"']){NAME}"),
        "tags": [tag] if tag else None,
        "format": format_in(words),
        "videos": "whole" if whole else None,
        **capture,
        **span,
    }


def read_collect(words: Words) -> Params:
    addresses = [match[0] for match in words.take_all(ADDRESS)]
    places = [match[0].lower().replace(" ", "") for match in words.take_all(any_of("outside"))]
    hubs = [hub for hub in ("huggingface", "kaggle") if hub in places]
    return {
        "sources": [*addresses, *hubs, *_sites_in(words)],
        "count": words.number(),
        "query": phrases.subject_of(words),
    }


def read_find_datasets(words: Words) -> Params:
    return read_collect(words) | {"count": None}


def read_export(words: Words) -> Params:
    dest = words.path()
    without_sam = words.take(r"\b(?:without|no) sam\b")
    version = words.number(VERSION)
    per_track = words.number(
        r"(?:(?:with|keeping|using|taking) )?(?:only |just |about |up to )?§ (?:\w+ ){0,2}?"
        r"(?:per|of each|of every|for each|for every|from each|from every|an?) (?:track|object)\b"
    )
    if words.take_all(r"\bthinned\b|\b(?:with )?a few (?:\w+ ){1,2}(?:per|of each) track\b"):
        per_track = per_track or USUAL_FRAMES_PER_TRACK
    known_format = format_in(words)
    if known_format == "cvat" and words.has(r"\btracks\b") and not per_track:
        known_format = "cvat_video"
    media = media_in(words)

    # A format that we lack is kept, so that the plan's check can name those that we have.
    any_format = r"\bas (?!is\b|well|usual|before|needed)(\w+)(?= format| files| (?:in)?to\b|\W*$)"
    bare_folder = r"\b(?:to|into|in|under) (?!disk|format)([\w.-]*\w)\W*$"
    return {
        "version": version,
        "format": known_format or _bare_videos_in(words) or words.first(any_format),
        "frames_per_track": per_track,
        "media": media,
        "segment": False if without_sam else None,
        "dest": dest or words.first(bare_folder),
    }


def read_send_for_labelling(words: Words) -> Params:
    dest = words.path()
    tool = words.first(r"\b(label[ _-]?studio|cvat)\b")
    checks = words.number(
        r"§ (?:(?:known|labell?ed|gold|blind|hidden) )+(?:images|frames|checks)"
        r"(?: as an? (?:blind )?check)?",
        r"§ (?:checks|honeypots)",
    )
    return {
        "dest": dest,
        "format": tool and ("cvat" if tool.lower() == "cvat" else "label_studio"),
        "checks": checks,
    }


def read_report(words: Words) -> Params:
    return {"dest": words.path()}


def _bare_videos_in(words: Words) -> str | None:
    is_bare = words.take(r"\bas (?:\w+ )?(?:mp4s?|videos|clips|(?:mp4|video) (?:files|clips))\b")
    return "media_directory" if is_bare else None


def _sites_in(words: Words) -> list[str]:
    """Takes "from Flickr" and "from ports.example.org", which are no part of what is sought."""
    lead = r"\b(?:from|on|off|at|via|search|and|or) "
    domains = words.take_all(rf"{lead}((?:[a-z0-9-]+\.)+(?:com|org|net|io|gov|edu)(?:\.[a-z]+)?)\b")
    sites = [f"https://{match[1].lower()}" for match in domains]
    for name, address in load("lexicon")["sites"].items():
        if words.take(rf"{lead}(?:{name})\b"):
            sites.append(address)

    if other := words.take(rf"{lead}(?:google|bing|youtube|github|instagram|getty|shutterstock)\b"):
        raise UnfitError(
            f"Where should I look, if not {other[0]}? I search Hugging Face and Kaggle, and read "
            "a bucket or a site whose address you give."
        )
    return sites


def frame_rate_in(words: Words) -> float | None:
    rate = words.number(
        r"§ ?(?:fps|(?:frames?|images?) ?(?:per|a|/|each|every) ?(?:second|sec|s)\b)",
        r"fps\D{0,4}§",
    )
    interval = words.take(
        rf"(?:(?:1|a) frame )?(?:every|per|each) (?:{NUMBER} ?)?(s|sec\w*|min\w*)\b"
    )
    if not interval:
        return rate

    seconds_per_unit = 60 if interval[2].lower().startswith("m") else 1
    seconds = float(interval[1] or 1) * seconds_per_unit
    if seconds <= 0:
        raise UnfitError("How long should it be between two frames? Give a time above zero.")
    return 1 / seconds
