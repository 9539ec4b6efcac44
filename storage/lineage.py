"""Which of a dataset's runs led to a version."""

import fiftyone as fo

from agenticvision.storage.history import History
from agenticvision.storage.runs import Run, runs


def runs_behind(dataset: fo.Dataset, number: int) -> list[Run]:
    """Returns the runs whose work a version holds, oldest first, and none that was undone."""
    latest_first = runs(dataset)[::-1]
    # A version may have been pruned, but the run that saved it still tells when that was.
    saved_at = {run.saved_version: run.started_at for run in latest_first}
    saved_at |= {version.number: version.created_at for version in History(dataset).versions()}

    behind = []
    for run in latest_first:
        # A run begins just before it saves its way back, which holds none of its work.
        if run.saved_version == number or run.started_at > saved_at[number]:
            continue
        if run.step != "checkout":
            behind.append(run)
        elif run.recipe.get("version") in saved_at:
            number = run.recipe["version"]
    return behind[::-1]
