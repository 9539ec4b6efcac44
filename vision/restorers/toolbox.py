"""The tools that come with the package."""

from functools import cache, partial

from agenticvision.core.weights import bundled, identify
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, rescale
from agenticvision.vision.restorers import classical
from agenticvision.vision.restorers.framing import at_working_size, inside_bars
from agenticvision.vision.restorers.tool import RestorationTool

_SENSOR: tuple[Kind, ...] = ("noise", "jpeg")
_ALL_DETAIL: tuple[Kind, ...] = (*_SENSOR, "motion_blur", "defocus_blur", "rain")
ALSO_TREATS: dict[str, tuple[Kind, ...]] = {
    "noise": ("jpeg",),
    "jpeg": ("noise",),
    "rain": _SENSOR,
    "motion_blur": (*_SENSOR, "defocus_blur"),
    "defocus_blur": (*_SENSOR, "motion_blur"),
    "upscale_x2": _ALL_DETAIL,
    "upscale_x4": _ALL_DETAIL,
}
"""What else each job of the detail network removes. Left in, these would only be amplified."""

_TILE = 1024


@cache
def built_in_tools() -> tuple[RestorationTool, ...]:
    """Returns a network and a classical method for each kind of degradation."""
    sharpen_along_shake = at_working_size(classical.sharpen_along_shake)
    back_project = partial(classical.back_project, scale=4)
    return (
        _cleaning_tool("denoise_net", "noise"),
        RestorationTool("non_local_means", "noise", classical.non_local_means),
        _deblurring_tool("deshake_net", "motion_blur"),
        RestorationTool("sharpen_along_shake", "motion_blur", sharpen_along_shake),
        _deblurring_tool("refocus_net", "defocus_blur"),
        RestorationTool("unsharp_mask", "defocus_blur", at_working_size(classical.unsharp_mask)),
        _cleaning_tool("deblock_net", "jpeg"),
        RestorationTool("smooth_blocks", "jpeg", classical.smooth_blocks),
        _cleaning_tool("derain_net", "rain"),
        RestorationTool("remove_streaks", "rain", classical.remove_streaks),
        _tone_tool("dehaze_net", "haze"),
        RestorationTool("lift_veil", "haze", inside_bars(classical.lift_veil)),
        _tone_tool("brighten_net", "low_light"),
        RestorationTool("lift_exposure", "low_light", inside_bars(classical.lift_exposure)),
        _upscaling_tool(2),
        _upscaling_tool(4),
        RestorationTool("back_projection_x4", "low_resolution", back_project, scale=4),
    )


def _cleaning_tool(name: str, kind: Kind) -> RestorationTool:
    function = partial(_restore_detail, job=kind)
    version = _version_of("detail")
    return RestorationTool(
        name, kind, function, also=ALSO_TREATS[kind], tile=_TILE, version=version
    )


def _deblurring_tool(name: str, kind: Kind) -> RestorationTool:
    function = at_working_size(partial(_restore_detail, job=kind))
    version = _version_of("detail")
    return RestorationTool(name, kind, function, also=ALSO_TREATS[kind], version=version)


def _upscaling_tool(scale: int) -> RestorationTool:
    job = f"upscale_x{scale}"
    return RestorationTool(
        name=f"upscale_net_x{scale}",
        kind="low_resolution",
        function=partial(_restore_detail, job=job, scale=scale),
        scale=scale,
        also=ALSO_TREATS[job],
        tile=_TILE // scale,
        version=_version_of("detail"),
    )


def _tone_tool(name: str, kind: Kind) -> RestorationTool:
    function = inside_bars(partial(_restore_tone, job=kind))
    return RestorationTool(name, kind, function, version=_version_of("tone"))


def _version_of(network: str) -> str:
    return identify(str(bundled(f"{network}.safetensors")))


def _restore_detail(pixels: Pixels, job: str, scale: int = 1) -> Pixels:
    # Imported on first use, so that listing the tools does not load torch.
    from agenticvision.vision.restorers.learned import restore_detail

    if scale > 1:
        pixels = rescale(pixels, scale)
    return restore_detail(pixels, job)


def _restore_tone(pixels: Pixels, job: str) -> Pixels:
    from agenticvision.vision.restorers.learned import restore_tone

    return restore_tone(pixels, job)
