"""Names the formats that we do not read, so that nobody takes their images for unlabelled ones."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.side_files import MASK
from agenticvision.curation.ingest.readers.sniffing import opening_of
from agenticvision.engine.reports import counted
from agenticvision.vision.images import IMAGE_SUFFIXES

_CONVERT = "convert them to COCO to bring them in"
_TEXT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".manifest", ".xml", ".txt", ".csv")
_LABEL_SUFFIXES = (*_TEXT_SUFFIXES, ".mat", ".npy", ".npz", ".pts", ".xywh")
_NUMBERS_IN_A_BOX = 4
_FILES_OPENED = 200
_IMAGE_NAME = re.compile(rf"(?i)[^\s\"'<>,;/\\:]+(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})\b")


class _Format(NamedTuple):
    """A format, and how it shows.

    Attributes:
        path: A pattern for the end of a path that it has, in lower case.
        opening: A pattern that the start of that file must hold too.
        importer: The `format` under which FiftyOne reads it.
    """

    name: str
    path: str
    opening: str = ""
    importer: str = ""


_BY_LABEL_FILE = (
    _Format("ADE20K", r"_atr\.txt"),
    _Format("ADE20K", r"\.json", r'"imsize"'),
    _Format("AVA", r"/ava_\w+_v[\d.]+\.csv"),
    _Format("CamVid", r"/(train|val|test)\.txt", r"annot/"),
    _Format("CelebA", r"/(identity|list_\w+)_celeba\.txt"),
    _Format("Cityscapes polygons", r"\.json", r'"imgHeight"|"objects"[\s\S]*"polygon"'),
    _Format("CrowdHuman", r"\.odgt"),
    _Format("ICDAR", r"/gt_img_\d+\.txt|\d_gt\.txt"),
    _Format("KITTI raw", r"/tracklet_labels\.xml"),
    _Format("KITTI tracking", r"/label_02/\d+\.txt"),
    _Format("Labelbox", r"\.(nd)?json", r'"data_row"|"Labeled Data"'),
    _Format("LFW", r"/pairs\w*\.txt"),
    _Format("Mapillary Vistas", r"/config(_v[\d.]+)?\.json", r'"readable"'),
    _Format("MPII", r"/mpii_\w+\.(mat|json)"),
    _Format("nuScenes or nuImages", r"/(sample_annotation|object_ann)\.json"),
    _Format("OpenLABEL", r"\.json", r'"openlabel"', "openlabel"),
    _Format("SageMaker Ground Truth", r"\.(manifest|jsonl)", r'"source-ref"'),
    _Format("SuperAnnotate", r"\.json", r'"instances"[\s\S]*"class(Id|Name)"'),
    _Format("Supervisely", r"/ann/[^/]+\.json", r'"objects"|"figures"'),
    _Format("TFRecord", r"\.(tf)?records?(-\d+-of-\d+)?", importer="tf_detection"),
    _Format("UA-DETRAC", r"\.xml", r"<sequence[\s\S]*<(target_list|ignored_region)"),
    _Format("V7 Darwin", r"\.json", r"darwin"),
    _Format("VGG Image Annotator", r"\.(json|csv)", r"_via_|shape_attributes"),
    _Format("VGGFace2", r"/loose_(bb|landmark)_\w+\.csv"),
)

# These have their labels in the names of folders and files, which are no classes.
_BY_IMAGE = (
    _Format("Market-1501", r"/bounding_box_(train|test)/-?\d+_c\d[^/]+"),
    _Format("MARS", r"/bbox_(train|test)/[^/]+/[^/]{4}c\dt\d+f\d+\.jpg"),
    _Format("MVTec AD", r"/ground_truth/[^/]+/\d+_mask\.png"),
    _Format("SYNTHIA", r"/(gttxt|semseg|gtleft)/[^/]+"),
)
_PAIRED_FOLDERS = ({"hr", "lr"}, {"high_res", "low_res"}, {"input", "target"})


# The masks of these formats that nothing else shows to be masks: ADE20K's and MVTec's.
_MASK = re.compile(r".*/(instance_\d+_ADE_\w+|ground_truth/[^/]+/\d+_mask)\.png")


def report_unread(delivery: Delivery) -> bool:
    """Reports labels that no reader has taken. Returns whether there are any."""
    delivery.set_aside((path for path in delivery.images if _MASK.fullmatch(path.as_posix())), MASK)
    leftovers = delivery.ignored()
    reasons = dict(_named_formats(delivery, leftovers))
    is_unlabelled = not (delivery.annotations or delivery.folder_classes or delivery.frame_labels)
    if is_unlabelled and not reasons:
        reasons = dict(_unknown_formats(delivery, leftovers))

    masks = [path for path, kind in delivery.side_files.items() if kind == MASK]
    if is_unlabelled and masks and not reasons:
        delivery.notes.append("The masks were not read, since no labelmap.txt names their classes.")

    for path, reason in reasons.items():
        delivery.skip(path, reason)
    return bool(reasons)


def _named_formats(delivery: Delivery, leftovers: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Yields one file of each format."""
    groups: list[tuple[Sequence[_Format], Sequence[Path]]] = [(_BY_LABEL_FILE, leftovers)]
    if not delivery.annotations:
        groups.append((_BY_IMAGE, delivery.files))

    for formats, paths in groups:
        texts = {path: path.as_posix().casefold() for path in paths}
        for format in formats:
            ending = re.compile(rf"(?:{format.path})$")
            files = [path for path, text in texts.items() if ending.search(text)]
            openings = (path for path in files[:_FILES_OPENED] if _opens_so(path, format))
            if path := next(openings, None):
                remedy = f'try format="{format.importer}"' if format.importer else _CONVERT
                yield path, f"labels in the format of {format.name} were not read; {remedy}"


def _opens_so(path: Path, format: _Format) -> bool:
    return not format.opening or bool(re.search(format.opening, opening_of(path)))


def _unknown_formats(delivery: Delivery, leftovers: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Labels show by having a file for most images, or by naming an image beside some numbers."""
    stems = {image.stem for image in delivery.images}
    files = [path for path in leftovers if path.suffix.lower() in _LABEL_SUFFIXES]
    own_files = [path for path in files if {path.stem, Path(path.stem).stem} & stems]
    is_for_most = 2 * len(own_files) >= len(delivery.images)
    if is_for_most and any(map(_may_hold_shapes, own_files[:_FILES_OPENED])):
        count = counted(len(own_files), "file")
        yield own_files[0], f"{count} like this may be labels in a format that is not read"

    for path in files[:_FILES_OPENED]:
        if path.suffix.lower() in _TEXT_SUFFIXES and not own_files and _has_boxes(path, stems):
            yield path, "it seems to label the images, in a format that is not read"

    if folders := _paired_folders(delivery.images):
        yield delivery.root, f"{folders} hold versions of the same pictures, and are no classes"


def _may_hold_shapes(path: Path) -> bool:
    """A caption has no coordinates."""
    is_text = path.suffix.lower() in _TEXT_SUFFIXES
    return not is_text or _count_numbers(opening_of(path)) >= _NUMBERS_IN_A_BOX


def _has_boxes(path: Path, stems: set[str]) -> bool:
    opening = opening_of(path)
    if '"file_name"' in opening and '"images"' in opening:
        return False  # COCO's reader has passed it over, as captions or a list of images.
    names = [name for name in _IMAGE_NAME.findall(opening) if Path(name).stem in stems]
    return bool(names) and _count_numbers(opening) >= _NUMBERS_IN_A_BOX * len(set(names))


def _count_numbers(text: str) -> int:
    """Dates, times and the digits in names do not count."""
    return len(
        re.findall(r"(?<![\w/.-])(?<!\d:)\d+(?:\.\d+)?(?![\w:/-])", _IMAGE_NAME.sub("", text))
    )


def _paired_folders(images: Sequence[Path]) -> str:
    """Sets for restoration have each picture twice. Classes may have such names, but no twins."""
    names = {image.parent.name.casefold() for image in images}
    for pair in filter(names.issuperset, _PAIRED_FOLDERS):
        stems = Counter(image.stem for image in images if image.parent.name.casefold() in pair)
        if min(stems.values()) > 1:
            return " and ".join(sorted(pair))
    return ""
