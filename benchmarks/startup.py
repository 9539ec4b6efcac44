"""Measures how long `agv` takes to answer when it has no work to do.

python -m benchmarks.startup
"""

import statistics
import subprocess
import sys
import time

COMMANDS = (["--help"], ["--version"], ["restore", "--help"])
REPEATS = 9


def seconds_to_answer(arguments: list[str]) -> float:
    started_at = time.perf_counter()
    subprocess.check_output([sys.executable, "-P", "-m", "agenticvision", *arguments])
    return time.perf_counter() - started_at


def main() -> None:
    for arguments in COMMANDS:
        median = statistics.median(seconds_to_answer(arguments) for _ in range(REPEATS))
        print(f"agv {' '.join(arguments)}: {median:.2f} s, the median of {REPEATS} runs")


if __name__ == "__main__":
    main()
