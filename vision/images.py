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

from agenticvision.core.access import require_access
from agenticvision.core.errors import Cause, UnreadableImageError
from agenticvision.core.files import content_hash
from agenticvision.vision.deep_images import is_deep, to_8_bits
from agenticvision.vision.image_failures import diagnose
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.read_failures import system_failure

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff",
     ".webp"}
)  # fmt: skip
MAX_PIXELS = 20_000 * 15_000

_BROWSER_FORMATS = frozenset({"AVIF", "BMP", "GIF", "JPEG", "MPO", "PNG", "WEBP"})
_FORMATS_THAT_BROWSERS_ROTATE = frozenset({"AVIF", "JPEG", "MPO", "PNG"})
_ORIENTATIONS = range(1, 9)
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
        captured_at: When it was taken. It has no zone where EXIF gives no offset.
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
        file_format = "JPEG" if self.format == "MPO" else self.format
        return Image.MIME.get(file_format, "image/unknown")


def find_files(folder: Path) -> list[Path]:
    """Returns the files in and below `folder`, sorted, without hidden ones and archivers' litter.

    Linked folders are followed, since data sets are often put together from them.
    """
    files: list[Path] = []
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = folders_to_enter(Path(parent), subfolders)
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files)


def folders_to_enter(parent: Path, names: list[str]) -> list[str]:
    """Leaves out hidden folders, and links that lead back up and so would never end."""
    ancestors = {path.resolve() for path in (parent, *parent.parents)}
    visible = [name for name in names if not name.startswith((".", "__MACOSX"))]
    return [name for name in visible if (parent / name).resolve() not in ancestors]


def find_images(folder: Path) -> list[Path]:
    """Returns the files in and below `folder` that are named like images, sorted."""
    return [path for path in find_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def unreadable(error: OSError | MemoryError) -> UnreadableImageError:
    """Returns the error to raise for a file whose bytes could not be read."""
    path = error.filename if isinstance(error, OSError) else None
    return UnreadableImageError(*system_failure(error, path))


def load_image(path: str | Path) -> LoadedImage:
    """Decodes a file's first frame.

    Raises:
        UnreadableImageError: With the reason. Its cause is `DAMAGED` only if the file is at fault,
            and never for a lack of memory, a missing codec or a failing disk.
    """
    path = Path(path)
    require_access(path, UnreadableImageError)
    try:
        data = path.read_bytes()
    except (OSError, MemoryError) as error:
        raise unreadable(error) from error

    try:
        return decode(data, path)
    except UnreadableImageError as error:
        is_unknown_format = isinstance(error.__cause__, UnidentifiedImageError)
        if is_unknown_format and path.suffix.lower() not in IMAGE_SUFFIXES:
            # A dataset that others made may hold a sound SVG, EXR or DICOM file.
            reason = "the file is not an image of a kind that can be decoded"
            raise UnreadableImageError(reason, Cause.UNUSABLE) from error
        raise


def decode(data: bytes, path: Path | None = None) -> LoadedImage:
    """Decodes the first frame of a file's bytes, and raises what `load_image` raises.

    With its `path`, a deep image is scaled like the other frames in its folder.
    """
    if not data:
        raise UnreadableImageError("the file is empty", Cause.DAMAGED)

    try:
        with Image.open(io.BytesIO(data)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return _as_loaded(image, data, path)
    except Image.DecompressionBombError:
        reason = f"the image has more than {MAX_PIXELS:,} pixels"
        raise UnreadableImageError(reason, Cause.TOO_LARGE) from None
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise UnreadableImageError(*diagnose(data, error)) from error


def pixel_count(path: str | Path) -> int:
    """Reads an image's width times height from its header. Returns 0 if that cannot be read."""
    try:
        with Image.open(path) as image:
            return image.width * image.height
    except Exception:  # `load_image` will give the reason.
        return 0


def header_camera_and_time(path: str | Path) -> tuple[str | None, datetime | None]:
    """Reads what `load_image` gives as `camera` and `captured_at`, without the pixels."""
    try:
        with Image.open(path) as image:
            exif = image.getexif()
            return _camera(exif), _capture_time(exif)
    except Exception:  # `load_image` will give the reason.
        return None, None


def header_size(path: str | Path) -> tuple[int, int] | None:
    """Reads an image's upright width and height from its header, if that can be read."""
    try:
        with Image.open(path) as image:
            # A PNG would be decoded in search of the EXIF data that its header lacks.
            is_turned = "exif" in image.info and _orientation(image.getexif()) > 4
            return (image.height, image.width) if is_turned else image.size
    except Exception:  # `load_image` will give the reason.
        return None


def encode(pixels: Pixels, suffix: str, quality: int = 95) -> bytes:
    """Returns the bytes of a ".png" file, or of a ".jpg" of that quality."""
    image = Image.fromarray(pixels)
    buffer = io.BytesIO()
    if suffix == ".png":
        image.save(buffer, "PNG", compress_level=2)
    else:
        image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _as_loaded(image: Image.Image, data: bytes, path: Path | None) -> LoadedImage:
    file_format = image.format or ""
    has_many_bits = is_deep(image)  # Asked first, since the search for EXIF data may load it.
    exif = image.getexif()
    camera = _camera(exif)
    captured_at = _capture_time(exif)
    orientation = _orientation(exif)

    if has_many_bits:
        scaled = Image.fromarray(to_8_bits(image, data, path))
        scaled.info["icc_profile"] = image.mode == "RGB" and image.info.get("icc_profile")
        pixels = np.asarray(_to_srgb(scaled))
    else:
        ImageOps.exif_transpose(image, in_place=True)
        pixels = np.asarray(_to_srgb(image))

    is_shown_upright = orientation == 1 or file_format in _FORMATS_THAT_BROWSERS_ROTATE
    is_shown_well = file_format in _BROWSER_FORMATS and is_shown_upright and not has_many_bits
    return LoadedImage(
        pixels=pixels,
        content_hash=content_hash(data),
        size_bytes=len(data),
        format=file_format,
        orientation=orientation,
        needs_preview=not is_shown_well,
        camera=camera,
        captured_at=captured_at,
    )


def _orientation(exif: Image.Exif) -> int:
    stated = exif.get(ExifTags.Base.Orientation, 1)
    return int(stated) if stated in _ORIENTATIONS else 1


def _camera(exif: Image.Exif) -> str | None:
    padded_model = str(exif.get(ExifTags.Base.Model) or "")
    model = padded_model.partition("\0")[0]
    return model.strip() or None


def _capture_time(exif: Image.Exif) -> datetime | None:
    try:
        details = exif.get_ifd(ExifTags.IFD.Exif)
        local_time = details[ExifTags.Base.DateTimeOriginal]
        offset = str(details.get(ExifTags.Base.OffsetTimeOriginal) or "").strip("\0 :")
        stated = f"{local_time}{offset}".replace("\0", "")
        return datetime.strptime(stated, "%Y:%m:%d %H:%M:%S%z" if offset else "%Y:%m:%d %H:%M:%S")
    except (KeyError, ValueError, OSError):
        return None


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")

    if profile and image.mode in ("RGB", "CMYK"):
        transform = _srgb_transform(profile, image.mode)
        if transform is not None:
            return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=32)  # Building a transform costs more than decoding a photo.
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Returns the transform from a colour profile to sRGB, or None if none is needed."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        # Without its one-pixel cache, threads can share a transform.
        return ImageCms.buildTransform(source, _SRGB, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except (OSError, ImageCms.PyCMSError):
        return None  # Browsers ignore a broken profile too.
