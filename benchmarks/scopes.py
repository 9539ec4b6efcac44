"""Whether the assistant changes exactly what a request names, and nothing else.

    python -m benchmarks.scopes [REQUESTS] [--only TEXT]

Each request is planned and carried out on a small dataset, and the result is compared with an
oracle's. It is `right` if they agree, `asked` if the plan only has a question, and otherwise
`wrong`. A costly step, such as restoring, is not run: it is judged by the images that it would get.

The requests and their right answers are model-written. Set AGV_LLM_URL and AGV_LLM_MODEL to measure
a language model in place of the built-in planner. It has `failed` if its reply was of no use.
"""

import argparse
import json
import os
import re
import shutil
import tempfile
import uuid
from collections import Counter
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import fiftyone as fo

import agenticvision as agv
from agenticvision.assistant.actions import effects_of
from agenticvision.assistant.execution.context import PlanContext
from agenticvision.engine.effects import Effect as StepEffect
from benchmarks.common import show
from benchmarks.scope_world import (
    Effect,
    after,
    figure_for,
    make_dataset,
    names_of,
    read_frames,
)

REQUESTS = Path(__file__).with_name("requests") / "scopes_held_out.jsonl"

COSTLY_EFFECTS = StepEffect.TAKES_TIME | StepEffect.USES_NETWORK
COSTLY_STEPS = {"augment", "build_index", "search", "search_all", "transform"}
LASTING_EFFECTS = StepEffect.CHANGES_DATA | StepEffect.CHANGES_PROJECT | StepEffect.WRITES_FILES
CHANGES_NOTHING = {"ask", "count_boxes", "count_images", "fewest", "most", "nothing"}
# A figure counts only near the start of an answer, since a long description holds many by chance.
ANSWER_LENGTH = 300

Verdict = Literal["right", "asked", "wrong", "failed"]


@dataclass(frozen=True)
class Case:
    request: str
    effects: list[Effect]


def read_cases(path: Path) -> list[Case]:
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return [Case(row["request"], [Effect(**effect) for effect in row["effects"]]) for row in rows]


class Trial:
    """Carries out requests on a copy of the dataset, which is made anew after each change."""

    def __init__(self, original: fo.Dataset, folder: Path) -> None:
        self.original = original
        self.frames = read_frames(original)
        self.folder = folder
        self.dataset = self._new_copy()

    def judge(self, case: Case) -> tuple[Verdict, agv.Plan]:
        try:
            plan = agv.plan(case.request, self.dataset)
        except agv.UnavailableError as error:
            return "failed", agv.Plan(question=str(error))

        kinds = {effect.kind for effect in case.effects}
        if not plan.steps and plan.question:
            return ("right" if kinds <= {"ask", "nothing"} else "asked"), plan

        is_lasting = any(effects_of(step) & LASTING_EFFECTS for step in plan.steps)
        if "step" in kinds:
            is_right = self._would_work_on(plan, case.effects[0])
        elif any(map(_is_costly, plan.steps)) or (is_lasting and kinds <= CHANGES_NOTHING):
            is_right = False
        elif "ask" in kinds:
            is_right = bool(plan.question)
        else:
            is_right = self._has_its_effects(plan, case.effects)
            if is_lasting:
                self.close()
                self.dataset = self._new_copy()

        if is_right:
            return "right", plan
        return ("asked" if plan.question and not is_lasting else "wrong"), plan

    def close(self) -> None:
        agv.delete_project(self.dataset.name, with_datasets=True)
        for written in self.folder.iterdir():
            if written.is_dir():
                shutil.rmtree(written)

    def _new_copy(self) -> fo.Dataset:
        """In a project of its own, it inherits no ontology and no approved plans."""
        dataset = self.original.clone(f"scopes-{uuid.uuid4().hex[:8]}")
        agv.create_project(dataset.name)
        agv.add_to_project(dataset.name, dataset.name)
        return dataset

    def _would_work_on(self, plan: agv.Plan, effect: Effect) -> bool:
        asked = [step for step in plan.steps if step.action == effect.to]
        others = [step for step in plan.steps if step.action != effect.to]
        if not asked or any(effects_of(step) & LASTING_EFFECTS for step in others):
            return False

        context = PlanContext(self.dataset)
        paths = [path for step in asked for path in context.view_of(step).values("filepath")]
        return {Path(path).stem for path in paths} == names_of(self.frames, effect.where)

    def _has_its_effects(self, plan: agv.Plan, effects: list[Effect]) -> bool:
        try:
            answer = agv.run(plan, self.dataset).answer if plan.steps else " ".join(plan.notes)
        except agv.AgenticVisionError:
            return False

        frames = self.frames
        exported: set[str] = set()
        for effect in effects:
            figure = figure_for(frames, effect)
            if figure and not re.search(rf"(?<![\w.]){figure}\b", (answer or "")[:ANSWER_LENGTH]):
                return False
            if effect.kind == "export":
                exported |= names_of(frames, f"({effect.where}) and state == 'labelled'")
            frames = after(frames, effect)

        written = {path.stem for path in self.folder.rglob("*.jpg")}
        return written == exported and set(read_frames(self.dataset)) == set(frames)


def _is_costly(step: agv.PlanStep) -> bool:
    return step.action in COSTLY_STEPS or bool(effects_of(step) & COSTLY_EFFECTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, nargs="?", default=REQUESTS)
    parser.add_argument("--only", default="", help="a pattern that the requests must match")
    options = parser.parse_args()
    cases = [case for case in read_cases(options.requests) if re.search(options.only, case.request)]

    verdicts = Counter[Verdict]()
    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryDirectory() as photos,
        tempfile.TemporaryDirectory() as exports,
        chdir(exports),
    ):
        os.environ["AGV_HOME"] = home
        original = make_dataset(Path(photos))
        trial = Trial(original, Path(exports))
        try:
            for case in cases:
                verdict, plan = trial.judge(case)
                verdicts[verdict] += 1
                if verdict != "right":
                    said = [*map(str, plan.steps), plan.question or ""]
                    print(f"{verdict}: {case.request}\n    {' '.join(said)}", flush=True)
        finally:
            trial.close()
            original.delete()
    show({"requests": len(cases), "verdicts": verdicts})


if __name__ == "__main__":
    main()
