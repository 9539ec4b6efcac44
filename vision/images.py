"""The one image loader: any common file in, upright 8-bit sRGB out."""

import io
import os
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from agenticvision.core.errors import Cause, UnreadableImageError, first_line
from agenticvision.core.files import content_hash
from agenticvision.vision.pixels import Pixels, to_pixels

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff"}
    | {".webp"}
)
MAX_PIXELS = 20_000 * 15_000

_BROWSER_FORMATS = frozenset({"AVIF", "BMP", "GIF", "JPEG", "MPO", "PNG", "WEBP"})
_FORMATS_THAT_BROWSERS_ROTATE = frozenset({"AVIF", "JPEG", "MPO", "PNG"})
_SRGB = ImageCms.createProfile("sRGB")

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit would refuse large aerial images.
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True, eq=False)
class LoadedImage:
    """A decoded file.

    Attributes:
        format: Pillow's name for what the bytes are, whatever the file's extension says.
        orientation: The EXIF orientation (1 to 8) that was undone to make `pixels` upright.
        needs_preview: Whether a browser would show the file wrongly or not at all.
        captured_at: Taken as UTC where EXIF gives no offset.
    """

    pixels: Pixels
    content_hash: str
    size_bytes: int
    format: str
    orientation: int
    needs_preview: bool
    camera: str | None = None
    captured_at: datetime | None = None

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def mime_type(self) -> str:
        return Image.MIME.get("JPEG" if self.format == "MPO" else self.format, "image/unknown")


def find_files(folder: Path) -> list[Path]:
    """The files in and below `folder`, sorted, without hidden ones and archivers' litter.

    Linked folders are followed, since data sets are often put together from them.
    """
    files: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        above = {path.resolve() for path in (Path(parent), *Path(parent).parents)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX")) and Path(parent, name).resolve() not in above
        ]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files)


def find_images(folder: Path) -> list[Path]:
    return [path for path in find_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def unreadable(error: OSError) -> UnreadableImageError:
    if isinstance(error, FileNotFoundError):
        return UnreadableImageError("the file is missing", Cause.MISSING)
    return UnreadableImageError(f"the file cannot be read ({error.strerror})", Cause.INACCESSIBLE)


def load_image(path: str | Path) -> LoadedImage:
    """Decodes a file's first frame. Raises `UnreadableImageError` with the reason if it cannot."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise unreadable(error) from error
    return decode(data)


def decode(data: bytes) -> LoadedImage:
    if not data:
        raise UnreadableImageError("the file is empty", Cause.DAMAGED)
    try:
        with Image.open(io.BytesIO(data)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return _as_loaded(image, data)
    except UnidentifiedImageError:
        reason = "the file is not an image, or its header is damaged"
        raise UnreadableImageError(reason, Cause.DAMAGED) from None
    except Image.DecompressionBombError:
        reason = f"the image has more than {MAX_PIXELS:,} pixels"
        raise UnreadableImageError(reason, Cause.TOO_LARGE) from None
    except MemoryError:
        raise UnreadableImageError("there is not enough memory for it", Cause.FAILED) from None
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        reason = f"the file is damaged ({first_line(error)})"
        raise UnreadableImageError(reason, Cause.DAMAGED) from error


def pixel_count(path: str | Path) -> int:
    """From the header alone. 0 for a file that `load_image` will refuse."""
    try:
        with Image.open(path) as image:
            return image.width * image.height
    except Exception:
        return 0


def encode(pixels: Pixels, suffix: str, quality: int = 95) -> bytes:
    """The bytes of a ".png" file, or of a ".jpg" of that quality."""
    buffer = io.BytesIO()
    if suffix == ".png":
        Image.fromarray(pixels).save(buffer, "PNG", compress_level=2)
    else:
        Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _as_loaded(image: Image.Image, data: bytes) -> LoadedImage:
    file_format = image.format or ""
    exif = image.getexif()
    camera, captured_at = _camera(exif), _capture_time(exif)
    stated = exif.get(ExifTags.Base.Orientation, 1)
    orientation = int(stated) if stated in range(1, 9) else 1
    ImageOps.exif_transpose(image, in_place=True)
    deep_grey = image.mode.startswith(("I", "F"))
    return LoadedImage(
        pixels=_from_deep_grey(image) if deep_grey else np.asarray(_to_srgb(image)),
        content_hash=content_hash(data),
        size_bytes=len(data),
        format=file_format,
        orientation=orientation,
        needs_preview=deep_grey
        or file_format not in _BROWSER_FORMATS
        or (orientation != 1 and file_format not in _FORMATS_THAT_BROWSERS_ROTATE),
        camera=camera,
        captured_at=captured_at,
    )


def _camera(exif: Image.Exif) -> str | None:
    return str(exif.get(ExifTags.Base.Model) or "").partition("\0")[0].strip() or None


def _capture_time(exif: Image.Exif) -> datetime | None:
    try:
        details = exif.get_ifd(ExifTags.IFD.Exif)
        offset = details.get(ExifTags.Base.OffsetTimeOriginal) or "Z"
        stated = f"{details[ExifTags.Base.DateTimeOriginal]}{offset}".replace("\0", "")
        return datetime.strptime(stated, "%Y:%m:%d %H:%M:%S%z")
    except (KeyError, ValueError, OSError):
        return None


def _from_deep_grey(image: Image.Image) -> Pixels:
    """Machine-vision cameras keep 10 to 14 bits in 16, so white is the top of the bits in use."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    brightest = float(values.max())
    whites = (1, 255, 1023, 4095, 16383, 65535)[0 if image.mode == "F" else 1 :]
    white = next((white for white in whites if brightest <= white), brightest)
    return np.repeat(to_pixels(values / white)[..., None], 3, axis=2)


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK") and (to_srgb := _transform(profile, image.mode)):
        return to_srgb.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if there is nothing to convert. Building one costs more than decoding a photo."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        # Without its one-pixel cache, threads can share a transform.
        return ImageCms.buildTransform(source, _SRGB, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except (OSError, ImageCms.PyCMSError):
        return None  # Browsers ignore a broken profile too.
