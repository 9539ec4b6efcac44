"""Regenerates the agent's shipped experience. Run it whenever a bundled network changes.

python -m training.experience PHOTOS
"""

import argparse
from functools import partial
from pathlib import Path

from agenticvision.agent.experience import SHIPPED
from agenticvision.agent.exploration import explore
from agenticvision.vision.perceiver.calibration import Calibration
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.restorers.toolbox import BUILT_IN_TOOLS
from training.common import load_photos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of clean photos")
    parser.add_argument("--trials", type=int, default=12)
    options = parser.parse_args()
    perceive = partial(rate, calibration=Calibration())
    experience = explore(load_photos(options.photos), BUILT_IN_TOOLS, perceive, options.trials)
    SHIPPED.write_text(experience.model_dump_json(indent=1) + "\n")


if __name__ == "__main__":
    main()
