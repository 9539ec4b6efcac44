"""Picks out of a download the images that were asked for, and that the dataset lacks."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.storage import database
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.vision.encoders import SIGLIP
from agenticvision.vision.kinds import PRESENT, Kind
from agenticvision.vision.zero_shot import caption_vectors, relatedness

_CONDITIONS: dict[Kind, str] = {
    "haze": r"haz[ey]|fog(gy)?|mist[y]?|smog(gy)?",
    "rain": r"rain(y|ing)?",
    "low_light": r"night(-?time)?|dark|low[ -]light",
    "noise": r"noisy|grainy",
    "motion_blur": r"blurr(y|ed)",
    "defocus_blur": r"blurr(y|ed)|out[ -]of[ -]focus",
}
# An image shows what was asked for if that describes it better than any of these does.
_OTHER_SCENES = (
    "road with vehicles", "boat on the water", "person", "animal", "food", "room", "building",
    "landscape", "plant", "document", "chart", "drawing", "sport", "aircraft", "train", "product",
    "medical scan", "plain surface",
)  # fmt: skip
_SAME_SCENE = 0.25


@dataclass(frozen=True)
class ParsedQuery:
    """ "Hazy traffic" has the subject "traffic", and the kind "haze".

    An image has one kind of each group in `needed`, and none of the `unwanted`.
    """

    subject: str
    needed: tuple[tuple[Kind, ...], ...]
    unwanted: tuple[Kind, ...]

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple(dict.fromkeys(chain(*self.needed)))

    @classmethod
    def of(cls, query: str) -> "ParsedQuery":
        """ "Rainy night" asks for both, and "rain or fog" and "rain and fog" for either."""
        one = rf"\b(?:{'|'.join(_CONDITIONS.values())})\b"
        listed = rf"{one}(?:(?:,| or| and| nor)+ (?:in |at )?{one})*"
        joint = r"\b(?:(?:in|at|with|and|or|but) (?:the )?)?"
        phrase = rf"(?:{joint})(?P<no>(?:without|not|no) (?:in |at )?)?{listed}"
        needed, unwanted = [], list[Kind]()
        for found in re.finditer(phrase, query, re.I):
            kinds = [k for k, w in _CONDITIONS.items() if re.search(rf"\b({w})\b", found[0], re.I)]
            unwanted.extend(kinds) if found["no"] else needed.append(tuple(kinds))
        subject = " ".join(re.sub(phrase, "", query, flags=re.I).split())
        return cls(subject, tuple(needed), tuple(unwanted))


def filter_download(
    arrived: fo.Dataset, wish: ParsedQuery, target: fo.Dataset, dropped: Counter[str]
) -> SampleCollection:
    """Counts in `dropped` why the others were left out. It spoils `arrived`, a scratch dataset."""

    def keep(ids: list[str], reason: str) -> None:
        dropped[reason] += len(arrived) - len(ids)
        arrived.select(ids).keep()

    tag_degradations(arrived)
    keep(arrived.match({"is_blank": False}).values("id"), "blank or unreadable")
    rules = [("$or", "without", kinds) for kinds in wish.needed] + [("$nor", "with", wish.unwanted)]
    for operator, fault, kinds in rules:
        if present := [{f"severity_{kind}": {"$gte": int(PRESENT)}} for kind in kinds]:
            keep(arrived.match({operator: present}).values("id"), f"{fault} {' or '.join(kinds)}")
    if wish.subject and len(arrived):
        keep(_showing(wish.subject, arrived), f"not of {wish.subject}")
    if len(arrived):
        keep(_new_among(arrived, target), "duplicates")
    return arrived


def _showing(subject: str, samples: fo.Dataset) -> list[str]:
    (task := EmbedTask(SIGLIP.name)).run(samples)
    ids, hashes = samples.values(["id", HASH_PATH], _allow_missing=True)
    kinship = relatedness(_OTHER_SCENES, [subject])[:, 0]
    rivals = [
        scene for scene, near in zip(_OTHER_SCENES, kinship, strict=True) if near < _SAME_SCENE
    ]
    scores = (
        np.concatenate(list(task.store.in_pieces(hashes))) @ caption_vectors([subject, *rivals]).T
    )
    return [key for key, row in zip(ids, scores, strict=True) if row.argmax() == 0]


def _new_among(arrived: fo.Dataset, target: fo.Dataset) -> list[str]:
    """One of each group of copies, unless the dataset has that picture already."""
    new, pooled = arrived.values("id"), arrived.clone()
    try:
        if len(target):
            tag_degradations(target)  # Here, where it is kept, and not anew for every download.
            pooled.add_collection(target.select_fields(_measures_in(target)), progress=False)
        groups = find_duplicates(pooled).groups
    finally:
        pooled.delete()
    arrivals = set(new)
    copies = {key for group in groups for key in group[arrivals.issuperset(group) :]}
    return [key for key in new if key not in copies]


def _measures_in(dataset: fo.Dataset) -> list[str]:
    ours = r"agv_state|degradation_levels|visual_signature|is_blank|is_overexposed|quality_\w+"
    return [
        name for name in database.dataset_of(dataset).get_field_schema() if re.fullmatch(ours, name)
    ]
