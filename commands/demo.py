"""A small demo, made from photos that FiftyOne's own dependencies ship."""

from importlib.resources import files
from pathlib import Path

from agenticvision.core.files import write_atomically
from agenticvision.core.settings import settings
from agenticvision.vision.images import encode, load_image
from agenticvision.vision.kinds import Kind
from agenticvision.vision.synthesis.faults import Degradation, degrade

DEMO_DATASET = "agenticvision-demo"

_LEVEL = 3
# Each photo's package and path, and the faults of its two degraded copies.
_PHOTOS: dict[tuple[str, str], tuple[tuple[Kind, ...], ...]] = {
    ("skimage", "data/motorcycle_left.png"): (("rain",), ("low_light", "noise")),
    ("skimage", "data/astronaut.png"): (("noise",), ("low_resolution",)),
    ("skimage", "data/coffee.png"): (("motion_blur",), ("haze",)),
    ("skimage", "data/chelsea.png"): (("defocus_blur",), ("noise", "jpeg")),
    ("sklearn", "datasets/images/china.jpg"): (("haze",), ("rain", "haze")),
    ("matplotlib", "mpl-data/sample_data/grace_hopper.jpg"): (("jpeg",), ("haze", "noise")),
}


def make_demo(folder: Path | None = None) -> Path:
    """Writes the demo's images: six photos, each with two degraded copies.

    Args:
        folder: Where to write them. By default that is `demo` in `AGV_HOME`. Images that are
            there already stay.

    Returns:
        The folder.

    Example:
        print(len(list(agv.make_demo().iterdir())))
    """
    folder = folder or settings().home / "demo"
    for seed, ((package, resource), mixtures) in enumerate(_PHOTOS.items()):
        source = Path(str(files(package) / resource))
        for kinds in ((), *mixtures):
            name = "-".join((source.stem, *kinds))
            path = folder / f"{name}.png"
            if not path.exists():
                _write_degraded(source, path, [Degradation(kind, _LEVEL, seed) for kind in kinds])
    return folder


def _write_degraded(source: Path, path: Path, faults: list[Degradation]) -> None:
    pixels = degrade(load_image(source).pixels, faults)
    write_atomically(path, encode(pixels, ".png"))
