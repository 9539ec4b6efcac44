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
    detail, tone = (identify(str(bundled(f"{name}.safetensors"))) for name in ("detail", "tone"))

    def cleaner(name: str, kind: Kind) -> RestorationTool:
        function = partial(_detail, job=kind)
        return RestorationTool(
            name, kind, function, also=ALSO_TREATS[kind], tile=_TILE, version=detail
        )

    def deblurrer(name: str, kind: Kind) -> RestorationTool:
        function = at_working_size(partial(_detail, job=kind))
        return RestorationTool(name, kind, function, also=ALSO_TREATS[kind], version=detail)

    def upscaler(scale: int) -> RestorationTool:
        job = f"upscale_x{scale}"
        function = partial(_detail, job=job, scale=scale)
        name, also = f"upscale_net_x{scale}", ALSO_TREATS[job]
        return RestorationTool(
            name, "low_resolution", function, scale, also, _TILE // scale, version=detail
        )

    def toner(name: str, kind: Kind) -> RestorationTool:
        return RestorationTool(name, kind, inside_bars(partial(_tone, job=kind)), version=tone)

    return (
        cleaner("denoise_net", "noise"),
        RestorationTool("non_local_means", "noise", classical.non_local_means),
        deblurrer("deshake_net", "motion_blur"),
        RestorationTool(
            "sharpen_along_shake", "motion_blur", at_working_size(classical.sharpen_along_shake)
        ),
        deblurrer("refocus_net", "defocus_blur"),
        RestorationTool("unsharp_mask", "defocus_blur", at_working_size(classical.unsharp_mask)),
        cleaner("deblock_net", "jpeg"),
        RestorationTool("smooth_blocks", "jpeg", classical.smooth_blocks),
        cleaner("derain_net", "rain"),
        RestorationTool("remove_streaks", "rain", classical.remove_streaks),
        toner("dehaze_net", "haze"),
        RestorationTool("lift_veil", "haze", inside_bars(classical.lift_veil)),
        toner("brighten_net", "low_light"),
        RestorationTool("lift_exposure", "low_light", inside_bars(classical.lift_exposure)),
        upscaler(2),
        upscaler(4),
        RestorationTool(
            "back_projection_x4", "low_resolution", partial(classical.back_project, scale=4), 4
        ),
    )


def _detail(pixels: Pixels, job: str, scale: int = 1) -> Pixels:
    from agenticvision.vision.restorers.learned import restore_detail

    return restore_detail(rescale(pixels, scale) if scale > 1 else pixels, job)


def _tone(pixels: Pixels, job: str) -> Pixels:
    from agenticvision.vision.restorers.learned import restore_tone

    return restore_tone(pixels, job)
