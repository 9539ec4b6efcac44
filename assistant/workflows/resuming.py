"""Knows where a workflow must go on after a stop.

Most steps find nothing to do when they run again, so a workflow starts again from the top. A
renaming is different: a swap would be swapped back. So the workflow goes on after the last one that
it had finished, or with the one that it was in.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from bson import ObjectId

from agenticvision.assistant.plans import PlanStep
from agenticvision.engine.edit import Edit
from agenticvision.storage.runs import runs_of_turn
from agenticvision.storage.sample_state import fingerprint

_RECIPE_KEY = "checkpoint"


@dataclass(frozen=True)
class _Checkpoint:
    """Saved with the workflow's run, before each step that changes data.

    Attributes:
        steps: The fingerprints of the workflow's steps, up to the one that is about to start.
        turn: The lock under which the workflow and its steps run.
        earlier_runs: How many runs there had been under that lock, the workflow's own included.
        resume_at: Where to go on if the step that is about to start can be repeated.
    """

    steps: list[str]
    turn: ObjectId
    earlier_runs: int
    resume_at: int


class WorkflowProgress:
    """Reads and keeps the checkpoint of one run of a workflow.

    Attributes:
        resume_at: The steps before this place had finished in the run that stopped.
    """

    def __init__(self, edit: Edit, steps: Sequence[PlanStep]) -> None:
        self._edit = edit
        self._steps = [
            fingerprint(step.model_dump(mode="json", exclude={"assumed"})) for step in steps
        ]
        self._checkpoint: _Checkpoint | None = None
        self.resume_at = 0

        stored = edit.recipe.get(_RECIPE_KEY)
        if stored:
            stopped = _Checkpoint(**stored)
            place = self._place_after(stopped)
            # The user may have mended the step that failed, but these must be the same.
            if stopped.steps[:place] == self._steps[:place]:
                self.resume_at = place

    def note_start_of(self, place: int) -> None:
        self._edit.start_run()
        checkpoint = _Checkpoint(
            steps=self._steps[: place + 1],
            turn=self._edit.turn,
            earlier_runs=len(runs_of_turn(self._edit.dataset, self._edit.turn)),
            resume_at=self.resume_at,
        )
        if self._checkpoint:
            checkpoint = replace(checkpoint, resume_at=self._place_after(self._checkpoint))

        self._checkpoint = checkpoint
        self._edit.record_now(**{_RECIPE_KEY: asdict(checkpoint)})

    def _place_after(self, checkpoint: _Checkpoint) -> int:
        """Returns where to go on, by what has been run since the checkpoint."""
        runs = runs_of_turn(self._edit.dataset, checkpoint.turn)[checkpoint.earlier_runs :]
        if not any(record.mark for record in runs):
            return checkpoint.resume_at

        # The first run is the step's own. The rest are of steps that it called, or that followed.
        place = len(checkpoint.steps) - 1
        return place + 1 if runs[0].run.status == "done" else place
