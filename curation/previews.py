"""JPEG stand-ins for the files that a browser cannot show."""

from agenticvision.core.files import store_by_content
from agenticvision.curation.projects import current_project
from agenticvision.vision.images import LoadedImage, encode
from agenticvision.vision.pixels import shrink_to

_LONG_SIDE = 4096


def save_preview(image: LoadedImage) -> str:
    data = encode(shrink_to(image.pixels, _LONG_SIDE), ".jpg")
    return str(store_by_content(current_project().previews, data, ".jpg"))
