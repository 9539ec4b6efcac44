"""The `agv` command."""

import sys
from argparse import Namespace
from collections.abc import Sequence

from agenticvision.commands.error_log import logging_errors_to_file
from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.parser import build_parser, load_handler
from agenticvision.core.errors import as_sentence


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit code."""
    options = build_parser().parse_args(argv)

    with logging_errors_to_file():
        try:
            return _run(options)
        except KeyboardInterrupt:
            return ExitCode.INTERRUPTED
        except Exception as error:
            print(f"agv: {_in_words(error)}", file=sys.stderr)
            return ExitCode.ERROR


def _run(options: Namespace) -> int:
    # Imported only now, because it loads pydantic and `--help` has no need of that.
    from agenticvision.core.identity import working_via

    with working_via("the command line"):
        return load_handler(options.handler)(options)


def _in_words(error: Exception) -> str:
    if isinstance(error, ImportError) and error.name == "cv2":
        return f"OpenCV does not load ({error}); run `agv setup`."
    return as_sentence(error)
