"""The `agv` command."""

import sys
from collections.abc import Sequence

from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.parser import build_parser, load_handler
from agenticvision.core.errors import AgenticVisionError


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit code."""
    options = build_parser().parse_args(argv)

    # Imported only now, because it loads pydantic and `--help` has no need of that.
    from agenticvision.core.identity import working_via

    try:
        with working_via("the command line"):
            return load_handler(options.handler)(options)
    except AgenticVisionError as error:
        print(f"agv: {error}", file=sys.stderr)
        return ExitCode.ERROR
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except ImportError as error:
        if error.name != "cv2":
            raise
        print(f"agv: OpenCV does not load ({error}); run `agv setup`.", file=sys.stderr)
        return ExitCode.ERROR
