"""The `agv` command."""

import sys
from collections.abc import Sequence

from agenticvision.commands.doctor import doctor
from agenticvision.commands.installation import repair_opencv
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.identity import working_via


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        # These two come before FiftyOne is imported, which a broken OpenCV prevents.
        if words == ["doctor"]:
            return doctor()
        if words[:1] == ["setup"]:
            repair_opencv()
        from agenticvision.commands.parser import build_parser

        options = build_parser().parse_args(words)
        with working_via("the command line"):
            return options.run(options) or 0
    except AgenticVisionError as error:
        print(f"agv: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except ImportError as error:
        if error.name != "cv2":
            raise
        print(f"agv: OpenCV does not load ({error}); run `agv setup`.", file=sys.stderr)
        return 1
