"""Draws photos beside what the agent makes of them.

python -m benchmarks.sheet PHOTOS sheet.jpg
"""

import argparse
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

import agenticvision as agv
from agenticvision.vision.images import find_images, load_image
from benchmarks.common import scratch_dataset

CAPTION = 22


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("--width", type=int, default=400, help="of one picture")
    parser.add_argument("--across", type=int, default=2, help="pairs in a row")
    options = parser.parse_args()
    width, height = options.width, options.width * 2 // 3
    with scratch_dataset(find_images(options.photos)) as dataset:
        print(agv.restore(dataset))
        restored = dataset.exists("restored_filepath")
        rows = -(-len(restored) // options.across)
        sheet = Image.new("RGB", (2 * width * options.across, rows * (height + CAPTION)), "white")
        for number, sample in enumerate(restored):
            row, column = divmod(number, options.across)
            trace, top = sample.restoration, row * (height + CAPTION)
            sides = {
                sample.filepath: trace.batch,
                sample.restored_filepath: " + ".join(trace.steps),
            }
            for side, (path, caption) in enumerate(sides.items()):
                left = (2 * column + side) * width
                picture = Image.fromarray(load_image(path).pixels)
                sheet.paste(ImageOps.fit(picture, (width - 4, height)), (left + 2, top + CAPTION))
                ImageDraw.Draw(sheet).text((left + 2, top + 4), caption, "black", font_size=14)
    sheet.save(options.sheet, quality=88)


if __name__ == "__main__":
    main()
