"""Draws photos beside what the agent makes of them.

python -m benchmarks.sheet FOLDER sheet.jpg
"""

import argparse
import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

import agenticvision as agv
from agenticvision.vision.images import find_images, load_image
from benchmarks.common import scratch_dataset

CAPTION_HEIGHT = 22
MARGIN = 2


def captioned_tile(path: str, caption: str, width: int) -> Image.Image:
    height = width * 2 // 3
    picture = Image.fromarray(load_image(path).pixels)

    tile = Image.new("RGB", (width, CAPTION_HEIGHT + height), "white")
    tile.paste(ImageOps.fit(picture, (width - 2 * MARGIN, height)), (MARGIN, CAPTION_HEIGHT))
    ImageDraw.Draw(tile).text((MARGIN, 4), caption, "black", font_size=14)
    return tile


def arrange(tiles: list[Image.Image], columns: int) -> Image.Image:
    width, height = tiles[0].size
    rows = math.ceil(len(tiles) / columns)

    sheet = Image.new("RGB", (columns * width, rows * height), "white")
    for number, tile in enumerate(tiles):
        row, column = divmod(number, columns)
        sheet.paste(tile, (column * width, row * height))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("--width", type=int, default=400, help="of one picture")
    parser.add_argument("--across", type=int, default=2, help="pairs in a row")
    options = parser.parse_args()

    tiles = []
    with scratch_dataset(find_images(options.photos)) as dataset:
        print(agv.restore(dataset))
        for sample in dataset.exists("restored_filepath"):
            faults = sample.restoration.batch
            tools = " + ".join(sample.restoration.steps)
            tiles.append(captioned_tile(sample.filepath, faults, options.width))
            tiles.append(captioned_tile(sample.restored_filepath, tools, options.width))

    if tiles:
        arrange(tiles, columns=2 * options.across).save(options.sheet, quality=88)


if __name__ == "__main__":
    main()
