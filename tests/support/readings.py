"""What the readers make of a folder, image by image."""

import numpy as np
from PIL import Image

from support import layouts


def lay_out(root, files):
    """A name with None is a photo of 100 by 50 pixels, and one with an array is a mask."""
    photo = layouts.encoded(Image.effect_noise((100, 50), 50).convert("RGB"), "JPEG")
    contents = {name: photo if content is None else content for name, content in files.items()}
    for name, content in files.items():
        if isinstance(content, np.ndarray):
            contents[name] = layouts.encoded(Image.fromarray(content), "PNG")
    return layouts.lay_out(root, files=contents)


class Reading:
    def __init__(self, root, files):
        self.root = lay_out(root, files)
        self.delivery = layouts.read(root)
        self.said = layouts.reasons_of(self.delivery)

    def __getitem__(self, name):
        """Returns an image's annotation, or None if it is unlabelled."""
        return self.delivery.annotations.get(self.root / name)

    def boxes(self, name):
        objects = [shape for shape in self[name].shapes if shape.is_object]
        return [(shape.label, *(round(value, 3) for value in shape.box)) for shape in objects]

    def is_partial(self, name):
        return self.root / name in self.delivery.partly_read

    def split(self, name):
        return self.delivery.splits.get(self.root / name)

    @property
    def is_clean(self):
        return (self.said, self.delivery.ignored()) == ("", [])
