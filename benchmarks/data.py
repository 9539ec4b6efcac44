"""Downloads the benchmarks' data from the public repositories that hold it.

    python -m benchmarks.data DATA [SET...]

`benchmarks/data.csv` and `training/photos.csv` give each file's GitHub repository, commit and path,
and how it is changed. Files that DATA has already are kept, so a broken run can be repeated.
`docs/benchmarks.md` credits the sets and gives their terms.
"""

import argparse
import csv
import io
import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import av
import requests
from PIL import Image, ImageOps

from agenticvision.core.files import write_atomically

GITHUB = "https://raw.githubusercontent.com"
COCO = Path("labelled/coco_val2017")
COCO_PARTS = "coco_parts"

_ROOT = Path(__file__).parents[1]
_DOWNLOADS_AT_ONCE = 8
_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Source:
    """Where one file comes from.

    Attributes:
        file: Its place in the data folder. The first part names its set.
        path: Its place in the repository. A colon parts an archive from a file in it.
        change: "unchanged", "first N s" of a video, or how an image is scaled and saved.
    """

    file: str
    repository: str
    commit: str
    path: str
    change: str

    @property
    def set_name(self) -> str:
        name = self.file.partition("/")[0]
        return "labelled" if name == COCO_PARTS else name


def all_sources() -> Iterator[Source]:
    yield from _read_manifest(_ROOT / "benchmarks" / "data.csv")
    for source in _read_manifest(_ROOT / "training" / "photos.csv"):
        part, _, name = source.file.partition("/")
        if part == "test":
            yield replace(source, file=f"real_test/{name}")


def _read_manifest(path: Path) -> list[Source]:
    with path.open(newline="", encoding="utf-8") as file:
        return [
            Source(row["file"], row["repository"], row["commit"], row["path"], row["change"])
            for row in csv.DictReader(file)
        ]


def download(sources: Sequence[Source], folder: Path, origin: str = GITHUB) -> list[str]:
    """Fetches the files that the folder lacks, and returns a line for each that failed."""

    def fetch(source: Source) -> str | None:
        try:
            content = _content_of(source, origin)
            write_atomically(folder / source.file, changed(content, source.change))
        except (OSError, subprocess.CalledProcessError, av.FFmpegError) as error:
            return f"{source.file}: {error}"
        return None

    missing = [source for source in sources if not (folder / source.file).exists()]
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        return [failure for failure in pool.map(fetch, missing) if failure]


def _content_of(source: Source, origin: str) -> bytes:
    path, _, archived_path = source.path.partition(":")
    address = f"{origin}/{source.repository}/{source.commit}/{quote(path)}"
    reply = requests.get(address, timeout=_TIMEOUT_SECONDS)
    reply.raise_for_status()
    if not archived_path:
        return reply.content

    # Python cannot read RAR. Debian has bsdtar in libarchive-tools, and macOS comes with it.
    return subprocess.check_output(["bsdtar", "-xOf", "-", archived_path], input=reply.content)


def changed(content: bytes, change: str) -> bytes:
    """Applies a manifest's change, such as "downscaled to 900 px, JPEG q95", to a file's bytes."""
    if change == "unchanged":
        return content
    cut = re.fullmatch(r"first (\d+) s", change)
    if cut:
        return _first_seconds(content, int(cut[1]))

    image = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB")
    long_side = re.search(r" to (\d+)", change)
    if long_side:
        image.thumbnail((int(long_side[1]),) * 2, Image.Resampling.LANCZOS, reducing_gap=None)

    saved = io.BytesIO()
    jpeg_quality = re.search(r"JPEG q(\d+)", change)
    if jpeg_quality:
        subsampling = "4:4:4" if "4:4:4" in change else "4:2:0"
        image.save(saved, "JPEG", quality=int(jpeg_quality[1]), subsampling=subsampling)
    else:
        image.save(saved, "PNG")
    return saved.getvalue()


def _first_seconds(video: bytes, seconds: int) -> bytes:
    """Cuts a video without encoding it again."""
    saved = io.BytesIO()
    with av.open(io.BytesIO(video), "r") as whole, av.open(saved, "w", format="mp4") as part:
        stream = part.add_stream_from_template(whole.streams.video[0])
        for packet in whole.demux(video=0):
            if packet.dts is None or packet.dts * packet.time_base >= seconds:
                break
            packet.stream = stream
            part.mux(packet)
    return saved.getvalue()


def join_coco_labels(folder: Path) -> None:
    """Writes one COCO file for the photos, whose labels come partly as COCO and partly as YOLO."""
    coco = json.loads((folder / COCO_PARTS / "instances.json").read_text())
    category_ids = sorted(category["id"] for category in coco["categories"])
    annotation_id = max(annotation["id"] for annotation in coco["annotations"])
    described = {image["file_name"] for image in coco["images"]}

    for photo in sorted((folder / COCO / "val2017").glob("*.jpg")):
        if photo.name in described:
            continue
        with Image.open(photo) as image:
            width, height = image.size
        image_id = int(photo.stem)
        coco["images"].append(
            {"id": image_id, "file_name": photo.name, "width": width, "height": height}
        )

        labels = folder / COCO_PARTS / "labels" / f"{photo.stem}.txt"
        for line in labels.read_text().splitlines():
            annotation_id += 1
            box = _coco_box(line, width, height, category_ids)
            coco["annotations"].append({"id": annotation_id, "image_id": image_id, **box})

    path = folder / COCO / "annotations" / "instances_val2017.json"
    write_atomically(path, json.dumps(coco).encode())


def _coco_box(line: str, width: int, height: int, category_ids: list[int]) -> dict[str, Any]:
    class_index, centre_x, centre_y, box_width, box_height = map(float, line.split())
    in_pixels = (
        (centre_x - box_width / 2) * width,
        (centre_y - box_height / 2) * height,
        box_width * width,
        box_height * height,
    )
    return {
        "category_id": category_ids[int(class_index)],
        "bbox": [round(value, 2) for value in in_pixels],
        "area": round(in_pixels[2] * in_pixels[3], 2),
        "iscrowd": 0,
    }


def main() -> None:
    sources = list(all_sources())
    set_names = sorted({source.set_name for source in sources})

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(set_names)}; by default all")
    parser.add_argument("--origin", default=GITHUB, help="a mirror of GitHub's raw files")
    options = parser.parse_args()
    wanted_sets = set(options.sets or set_names)
    unknown_sets = sorted(wanted_sets.difference(set_names))
    if unknown_sets:
        parser.error(f"There is no set {unknown_sets[0]!r}; choose from {', '.join(set_names)}.")

    wanted = [source for source in sources if source.set_name in wanted_sets]
    failures = download(wanted, options.folder, options.origin)
    if failures:
        sys.exit("\n".join([*failures, f"{len(failures)} of {len(wanted)} files are missing."]))

    if "labelled" in wanted_sets:
        join_coco_labels(options.folder)
    print(f"{options.folder} has all {len(wanted):,} files.")


if __name__ == "__main__":
    main()
