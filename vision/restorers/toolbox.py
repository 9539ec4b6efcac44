"""The tools that come with the package."""

from functools import partial

from agenticvision.core.weights import bundled, identify
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, rescale
from agenticvision.vision.restorers import classical
from agenticvision.vision.restorers.tool import Tool


def _detail(pixels: Pixels, kind: Kind, scale: int = 1) -> Pixels:
    from agenticvision.vision.restorers.learned import restore_detail

    return restore_detail(rescale(pixels, scale) if scale > 1 else pixels, kind)


def _tone(pixels: Pixels, kind: Kind) -> Pixels:
    from agenticvision.vision.restorers.learned import restore_tone

    return restore_tone(pixels, kind)


BUILT_IN_TOOLS = (
    Tool("denoise_net", "noise", partial(_detail, kind="noise")),
    Tool("non_local_means", "noise", classical.non_local_means),
    Tool("deshake_net", "motion_blur", partial(_detail, kind="motion_blur")),
    Tool("refocus_net", "defocus_blur", partial(_detail, kind="defocus_blur")),
    Tool("unsharp_mask", "defocus_blur", classical.unsharp_mask),
    Tool("deblock_net", "jpeg", partial(_detail, kind="jpeg")),
    Tool("smooth_blocks", "jpeg", classical.smooth_blocks),
    Tool("derain_net", "rain", partial(_detail, kind="rain")),
    Tool("dehaze_net", "haze", partial(_tone, kind="haze")),
    Tool("lift_veil", "haze", classical.lift_veil),
    Tool("brighten_net", "low_light", partial(_tone, kind="low_light")),
    Tool("lift_exposure", "low_light", classical.lift_exposure),
    Tool("upscale_net_x2", "low_resolution", partial(_detail, kind="low_resolution", scale=2), 2),
    Tool("upscale_net_x4", "low_resolution", partial(_detail, kind="low_resolution", scale=4), 4),
)


def toolbox_identity() -> list[str]:
    return [identify(str(bundled(f"{name}.safetensors"))) for name in ("detail", "tone")]
