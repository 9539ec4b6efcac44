"""A world for testing the search in, where an image's first pixels spell out its levels."""

import numpy as np

from agenticvision.agent.agent import Agent, Policy
from agenticvision.agent.experience import Experience
from agenticvision.vision.kinds import KINDS
from agenticvision.vision.restorers.tool import RestorationTool


def image(**levels):
    return np.array([[[levels.get(kind, 0)] * 3 for kind in KINDS]], np.uint8)


def read(pixels, enlarged=1):
    return dict(zip(KINDS, pixels[0, :, 0].astype(float), strict=True))


def tool(name, kind, leaves=0, blocked_by=None, **side_effects):
    def treat(pixels):
        levels = read(pixels)
        if blocked_by and levels[blocked_by]:
            return pixels
        return image(**levels | {kind: leaves} | side_effects)

    return RestorationTool(name, kind, treat)


def restore(
    pixels,
    *tools,
    experience=None,
    kinds=KINDS,
    scheduler=None,
    find_harm=lambda *_: None,
    thorough=False,
    **policy,
):
    agent = Agent(read, tools, experience or Experience(), Policy(**policy), scheduler, find_harm)
    return agent.restore(pixels, kinds, thorough=thorough)
