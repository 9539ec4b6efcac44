"""The columns of a box list, and the box on one of its rows."""

import re
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat

from agenticvision.core.documents import parse_json
from agenticvision.curation.ingest.readers.box_forms import BoxForm
from agenticvision.curation.ingest.readers.records import NO_CLASS, cells_in, numbers_in
from agenticvision.curation.ingest.readers.shapes import Shape, crowd_flag, storable
from agenticvision.vision.boxes import Box
from agenticvision.vision.images import IMAGE_SUFFIXES

TEXT_COLUMNS = ("file", "label", "split", "folder", "crowd", "track", "group", "attributes", "bbox")

_SPELLINGS = {
    "file": "filename file filepath image imagename imagepath imagefile imagefilename imageid "
    "img imgname imgpath imgid path frame",
    "label": "class classname label labelname category categoryname classid labelid categoryid",
    "left": "xmin x1 left bboxx xtl minx roix1 x",
    "top": "ymin y1 top bboxy ytl miny roiy1 y",
    "right": "xmax x2 right xbr maxx roix2",
    "bottom": "ymax y2 bottom ybr maxy roiy2",
    "x": "xcenter xcentre cx centerx centrex",
    "y": "ycenter ycentre cy centery centrey",
    "width": "bboxwidth boxwidth bboxw w width",
    "height": "bboxheight boxheight bboxh h height",
    "bbox": "bbox boundingbox",
    "image_width": "imagewidth imgwidth",
    "image_height": "imageheight imgheight",
    "confidence": "confidence score conf",
    "angle": "rotation angle",
    "crowd": "iscrowd crowd isgroupof ignore",
    "split": "split set subset",
    "folder": "folder directory dir camera sequence video",
    "track": "trackid track trackerid",
    "group": "groupid",
    "attributes": "attributes",
}
_WITHOUT_HEADER = (
    ("file", "left", "top", "right", "bottom", "label"),  # RetinaNet's.
    (
        "label",
        "left",
        "top",
        "width",
        "height",
        "file",
        "image_width",
        "image_height",
    ),  # Make Sense's.
)
_WHEAT_HEADER = ["image_id", "width", "height", "bbox", "source"]  # Kaggle's, with COCO's boxes.
_BOX_COLUMNS = {"left", "top", "right", "bottom", "x", "y", "width", "height"}
_UNIT = r"\s*[(\[](px|pixels?)[)\]]$"
_LARGEST_ID = 2**53


def _share(cell: Any) -> Any:
    """A spreadsheet may show a confidence as 87%."""
    percentage = re.fullmatch(r"(\d+(?:\.\d+)?) ?%", str(cell))
    return float(percentage[1]) / 100 if percentage else cell


_Pixels = Annotated[FiniteFloat, Field(gt=-1e9, lt=1e9)]


class BoxRow(BaseModel):
    """A row's cells, by their meaning."""

    file: str
    label: str = ""
    crowd: str = ""
    track: str = ""
    group: str = ""
    attributes: str = ""
    bbox: str = ""
    left: _Pixels | None = None
    top: _Pixels | None = None
    right: _Pixels | None = None
    bottom: _Pixels | None = None
    x: _Pixels | None = None
    y: _Pixels | None = None
    width: _Pixels | None = None
    height: _Pixels | None = None
    image_width: _Pixels | None = None
    image_height: _Pixels | None = None
    angle: FiniteFloat | None = None
    confidence: Annotated[FiniteFloat, BeforeValidator(_share)] | None = None

    def shape(self, has_classes: bool) -> Shape | None:
        """Returns None for a row that only names an image with no objects."""
        corners = (self.left, self.top, self.right, self.bottom, self.x, self.y)
        if not (self.label or self.bbox.strip("[()] ")) and all(value is None for value in corners):
            return None

        box = self._box()
        if has_classes and not self.label:
            raise ValueError("the box has no class")
        if min(box[2:]) < 0:
            raise ValueError("the box ends before it starts")
        if self.angle:
            raise ValueError("the box is turned, and a table does not say in which unit or sense")
        return Shape(self.label or NO_CLASS, box, self._attributes())

    def _box(self) -> Box:
        if self.bbox:
            numbers = numbers_in(cells_in(self.bbox.strip("[()] ")))
            if len(numbers) != 4:
                raise ValueError(f"its bbox has {len(numbers)} numbers, not four")
            return numbers[0], numbers[1], numbers[2], numbers[3]

        left, top, right, bottom = self.left, self.top, self.right, self.bottom
        if left is not None and top is not None and right is not None and bottom is not None:
            return left, top, right - left, bottom - top

        width, height = self.width, self.height
        if width is not None and height is not None and right is None and bottom is None:
            if left is not None and top is not None:
                return left, top, width, height
            if left is None and top is None and self.x is not None and self.y is not None:
                return self.x - width / 2, self.y - height / 2, width, height
        raise ValueError("the box lacks one of its four numbers")

    def _attributes(self) -> dict[str, Any]:
        own = parse_json(self.attributes) if self.attributes.startswith("{") else {}
        attributes = storable(own)
        if self.confidence is not None:
            attributes["confidence"] = self.confidence
        if (track := _whole_number(self.track)) is not None:
            attributes["index"] = track
        elif self.track:
            attributes["track_id"] = self.track
        if (group := _whole_number(self.group)) is not None:
            attributes["group_id"] = group
        return attributes | crowd_flag({"crowd": re.sub(r"[.,]0+$", "", self.crowd)})


def columns_in(cells: list[str]) -> dict[str, int]:
    """Returns the index of each column by its meaning, if these cells head a box list."""
    columns = _known_columns(cells)
    has_boxes = "label" in columns and ("left" in columns or "x" in columns)
    return columns if "file" in columns and (has_boxes or "bbox" in columns) else {}


def other_form(cells: list[str]) -> BoxForm | None:
    """Returns what else than a corner and a size the boxes under this header may be."""
    columns = columns_in(cells)
    if "bbox" in columns:
        return None if cells == _WHEAT_HEADER else BoxForm.CORNERS
    is_bare = "left" in columns and _plain_name(cells[columns["left"]]) == "x"
    return BoxForm.CENTRE if is_bare and "right" not in columns else None


def lack_in(cells: list[str]) -> str | None:
    """Says what a header lacks, if it is nearly that of a box list."""
    columns = _known_columns(cells)
    if len(columns.keys() & _BOX_COLUMNS) < 4:
        return None
    lacking = "class" if "file" in columns else "filename"
    return f"it has boxes, but no column for their {lacking}"


def _plain_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(_UNIT, "", cell[:100].lower()))


def _known_columns(cells: list[str]) -> dict[str, int]:
    names = list(map(_plain_name, cells))
    columns = {}
    for meaning, spellings in _SPELLINGS.items():
        present = [spelling for spelling in spellings.split() if spelling in names]
        if present:
            columns[meaning] = names.index(present[0])

    if "left" in columns or "x" in columns:
        columns.pop("bbox", None)

    # Where other columns give the box's size, "width" and "height" are the image's.
    has_own_size = "right" in columns or "bbox" in columns
    for side in ("width", "height"):
        if side in names and (has_own_size or columns[side] != names.index(side)):
            columns[f"image_{side}"] = names.index(side)
    if has_own_size:
        columns.pop("width", None)
        columns.pop("height", None)
    return columns


def columns_without_header(cells: list[str]) -> dict[str, int]:
    """Like `columns_in`, if these cells are a row of a table that has no header."""
    for names in _WITHOUT_HEADER:
        if len(cells) < len(names) or any(cells[len(names) :]):
            continue
        row = dict(zip(names, cells, strict=False))
        numbers = (cell for name, cell in row.items() if name not in TEXT_COLUMNS)
        are_numbers = all(re.fullmatch(r"-?[\d.,]*", cell) for cell in numbers)
        if are_numbers and PurePath(row["file"]).suffix.lower() in IMAGE_SUFFIXES:
            return {name: index for index, name in enumerate(names)}
    return {}


def _whole_number(cell: str) -> int | None:
    """A column that has been through pandas says 17.0 for 17."""
    match = re.fullmatch(r"([0-9]{1,16})([.,]0+)?", cell)
    return int(match[1]) if match and int(match[1]) < _LARGEST_ID else None
