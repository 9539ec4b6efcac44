"""Reads a request clause by clause: a classifier says which step, and readers find its values."""

import re

from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin import tools
from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.planning.builtin.clauses import Clause, clauses_of
from agenticvision.assistant.planning.builtin.intents import NO_STEP, best_intent, intents_of
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    BYTES,
    IMAGES,
    METRIC,
    any_of,
)
from agenticvision.assistant.planning.builtin.limits import RESTRAINT, Limits
from agenticvision.assistant.planning.builtin.reading import Reading, reading_of
from agenticvision.assistant.planning.builtin.refusals import DELETE, refusal_of
from agenticvision.assistant.planning.builtin.values import Words
from agenticvision.assistant.plans import Mode, Plan, PlanStep, Situation

_GUESS, _FAIRLY_SURE = 0.2, 0.6
_FOLLOW_UP = r"(?:(?:do )?(?:the same|it|that|again) )*(?:only|just|for|on|with|at|same)\b"
_ONLY_ASKED = {
    "augment": "describe",
    "remove_duplicates": "find_duplicates",
    "restore": "tag_degradations",
}
_ABOUT_FAULTS = {
    "restore",
    "tag_degradations",
    "find_duplicates",
    "remove_duplicates",
    "remove_broken",
    "find_label_issues",
}
_QUESTION = r"(?:is|are|did|why|should (?:i|we)|what (?:would|if)) "


def draft(request: str, situation: Situation) -> Plan:
    reader, clauses = _Reader(situation), clauses_of(request)
    is_simple = len(clauses) == 1 and not re.search(any_of("excepting"), request, re.I)
    if is_simple and (named := tools.named_in(request, situation)):
        return Plan(mode="specified", steps=[named])  # As typed: arguments are not respelt.
    for clause in clauses:
        for each in _with_ellipses_filled(clause):
            reader.read(each)
    if not reader.readings:
        if reader.refusals:
            return Plan(question=" ".join(reader.refusals))
        return tools.described_by(request, situation) or _followed_up(request, situation)
    steps = [step for reading in reader.readings for step in reader.steps_for(reading)]
    if reader.limits.size and not any(step.action == "restore" for step in steps):
        reader.unclear.append(reader.limits.size)
    return Plan(mode=reader.mode, steps=goals.without_repeats(steps), unclear=reader.unclear)


def _followed_up(request: str, situation: Situation) -> Plan:
    """Such as "now only the night ones": the last plan again, changed."""
    changed = [amend(step, request) for step in situation.last_steps]
    if not (any(changed) and _is_follow_up(clauses_of(request)[0], situation)):
        return Plan(unclear=[request])
    steps = [new or old for new, old in zip(changed, situation.last_steps, strict=True)]
    return Plan(mode="specified", steps=steps)


def _is_follow_up(clause: Clause, situation: Situation) -> bool:
    return bool(situation.last_steps and re.match(_FOLLOW_UP, clause.text, re.I))


class _Reader:
    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self.readings: list[Reading] = []
        self.unclear: list[str] = []
        self.refusals: list[str] = []
        self.limits = Limits(self.readings, self.unclear)

    @property
    def mode(self) -> Mode:
        if not (self.limits.are_given or any(each.is_fixed for each in self.readings)):
            return "autonomous"
        return (
            "hybrid" if any(each.is_open or each.is_goal for each in self.readings) else "specified"
        )

    def steps_for(self, reading: Reading) -> list[PlanStep]:
        steps = goals.steps_for(reading.intent, reading.params, reading.is_open, self.situation)
        return self.limits.applied_to(steps, reading)

    def read(self, clause: Clause) -> None:
        clause, left_out = self.limits.without_exception(clause)
        if clause.command.strip():
            self._read(clause)
        for reading in self.readings[-1:]:
            reading.left_out += left_out
        self.limits.untouched += left_out * (not self.readings)

    def _read(self, clause: Clause) -> None:
        if named := tools.named_in(clause.command, self.situation):
            self.readings.append(Reading(named.action, named.params, named.where, True, False))
            return
        last = self.readings[-1] if self.readings else None
        intent, chance = self._intent_of(clause)
        is_restraint = re.match(RESTRAINT, clause.command, re.I)
        is_limit = is_restraint or re.match(r"keep|make sure|ensure|stay", clause.command, re.I)
        if is_limit and re.search(BYTES, clause.command, re.I) and (last or intent != "restore"):
            self.limits.size, self.limits.are_given = clause.command, True
            return
        if is_restraint:
            if not (last and last.takes_values_from(clause)):
                self.limits.restrain(clause)
            return
        is_deleting_them = re.fullmatch(rf"{DELETE} (?:them|those)\W*", clause.command, re.I)
        if is_deleting_them and last and last.intent == "remove_broken":
            return  # That step both finds and removes them.
        if refusal := refusal_of(clause, intent, self.readings, self.situation):
            self.unclear.append(clause.text)
            self.refusals.append(refusal)
            return
        is_open = intent == "more" or bool(re.search(any_of("opening"), clause.command, re.I))
        is_own = intent not in NO_STEP and chance > _FAIRLY_SURE
        is_setting = re.match(any_of("setting"), clause.command, re.I)
        is_same_step = last and (
            intent == last.intent or {intent, last.intent} == {"train", "auto_label"}
        )
        if (
            last
            and (not is_own or (is_setting and is_same_step))
            and last.takes_values_from(clause)
        ):
            return
        if (
            last
            and intent == "other"
            and re.fullmatch(r"(?:fix|repair|mend|sort|handle) \w+(?: out)?", clause.command, re.I)
        ):
            intent = next(
                (fix for fix, check in _ONLY_ASKED.items() if check == last.intent), intent
            )
        if last and is_open and (not is_own or intent in goals.GOALS):
            intent = last.intent if last.intent not in ("ingest", "collect") else "restore"
        if intent in NO_STEP or chance < _GUESS:
            self.unclear.append(clause.text)
            return
        classes = self.situation.facts.get("classes", ())
        reading = reading_of(intent, clause, is_open, self._has_found(), classes)
        self.unclear += reading.unread
        if not (last and last.absorbs(reading, clause)):
            self.readings.append(reading)

    def _intent_of(self, clause: Clause) -> tuple[str, float]:
        if _is_follow_up(clause, self.situation):
            return "other", 1
        chances, words = intents_of(clause.text), Words(clause.text)
        if clause.context and best_intent(clause.command)[0] not in (*NO_STEP, *goals.GOALS):
            alone = intents_of(clause.command)
            chances = {name: (chance + alone.get(name, 0)) / 2 for name, chance in chances.items()}
        intent = max(chances, key=chances.__getitem__)
        if intent == "search" and (
            self.situation.outside or words.has(any_of("outside") + rf" {IMAGES}")
        ):
            return "collect", chances[intent]
        if (
            intent in ("tag_degradations", "evaluate")
            and words.has(METRIC)
            and not words.has(ANY_KIND)
        ):
            return "score_quality", 1
        if intent == "find_duplicates" and re.match(rf"{DELETE}\b", clause.command, re.I):
            return "remove_duplicates", chances[intent]
        if re.match(_QUESTION, clause.command, re.I):  # A question changes nothing.
            return _ONLY_ASKED.get(intent, intent), chances[intent]
        return intent, chances[intent]

    def _has_found(self) -> bool:
        """Whether there are samples to which "them" can refer."""
        earlier = [(step.action, step.params) for step in self.situation.last_steps]
        earlier += [(each.intent, each.params) for each in self.readings]
        return any(
            a in ("search", "select") or (a == "tag_degradations" and p) for a, p in earlier[-1:]
        )


def _with_ellipses_filled(clause: Clause) -> list[Clause]:
    """Takes "check for duplicates and blurry frames" as two clauses with one verb."""
    verbs = r"(?:check|look|scan|search) for|find|flag|detect|remove|get rid of|are there"
    found = re.match(rf"({verbs}) (.+)", clause.command, re.I)
    if not found or len(items := re.split(r",? and |, | or ", found[2])) < 2:
        return [clause]
    parts = [Clause(f"{found[1]} {item}") for item in items]
    intents = {best_intent(each.command)[0] for each in parts}
    return parts if len(intents) > 1 and intents <= _ABOUT_FAULTS else [clause]
