"""Reads a request clause by clause: a classifier says which step, and readers find its values."""

import re

from agenticvision.assistant import phrasebook
from agenticvision.assistant.actions import has_parameter
from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.planning.builtin.clauses import Clause, clauses_of
from agenticvision.assistant.planning.builtin.intents import (
    MORE,
    NO_STEP,
    OTHER,
    Guess,
    best_guess,
    intents_of,
)
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    BYTES,
    DELETE,
    EXCEPTING,
    IMAGES,
    METRIC,
    RESTRAINT,
    any_of,
)
from agenticvision.assistant.planning.builtin.limits import Limits
from agenticvision.assistant.planning.builtin.named_calls import call_described_by, call_named_in
from agenticvision.assistant.planning.builtin.plain_verbs import WHICH_SAMPLES, plain_verb_in
from agenticvision.assistant.planning.builtin.reading import Reading, reading_of
from agenticvision.assistant.planning.builtin.refusals import refusal_of
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Mode, Plan, PlanStep, Situation

# Probabilities of an intent. Below the first, a clause is not understood. Above the second, it
# is a step of its own, even if it could be read as values for the step before it.
_LEAST_PROBABILITY = 0.2
_FAIRLY_SURE = 0.6

_FOLLOW_UP = r"(?:(?:do )?(?:the same|it|that|again) )*(?:only|just|for|on|with|at|same)\b"
_QUESTION = r"(?:is|are|did|why|should (?:i|we)|what (?:would|if)) "
_KEEPING = r"keep|make sure|ensure|stay"
_FIX_THEM = r"(?:fix|repair|mend|sort|handle) \w+(?: out)?"
_DELETE_THEM = rf"{DELETE} (?:them|those)\W*"
_SHARED_VERB = r"(?:check|look|scan|search) for|find|flag|detect|remove|get rid of|are there"


def draft(request: str, situation: Situation) -> Plan:
    """Returns the plan for a request. It is not yet completed or checked."""
    if verb := plain_verb_in(request):
        return Plan(mode="specified", steps=[verb])

    clauses = clauses_of(request)
    if len(clauses) == 1 and not Words(request).has(EXCEPTING):
        call = call_named_in(request, situation)  # As typed, so that no argument is respelt.
        if call:
            return Plan(mode="specified", steps=[call])

    reader = _RequestReader(situation)
    for clause in clauses:
        for part in _split_shared_verb(clause):
            reader.read(part)
    if reader.readings:
        return reader.plan()
    if reader.refusals:
        return Plan(question=" ".join(dict.fromkeys(reader.refusals)))

    call = call_described_by(request, situation.tools)
    if call:
        return Plan(mode="specified", steps=[call])
    return _plan_follow_up(request, clauses, situation)


class _RequestReader:
    """Reads the clauses of one request, each in the light of those before it."""

    def __init__(self, situation: Situation) -> None:
        self.readings: list[Reading] = []
        self.refusals: list[str] = []
        self._situation = situation
        self._unclear: list[str] = []
        self._limits = Limits(self.readings, self._unclear)

    def read(self, clause: Clause) -> None:
        clause, left_out = self._limits.split_exception(clause)
        if clause.command.strip():
            self._read_command(clause)

        if self._last:
            self._last.left_out += left_out
        else:
            self._limits.untouched += left_out

    def plan(self) -> Plan:
        steps = []
        for reading in self.readings:
            means = goals.steps_for(
                reading.intent, reading.params, reading.is_open, self._situation
            )
            steps += self._limits.apply(means, reading)

        size_clause = self._limits.size_clause
        if size_clause and not any(has_parameter(step, "max_bytes") for step in steps):
            self._unclear.append(size_clause)
        return Plan(mode=self._mode(), steps=goals.without_repeats(steps), unclear=self._unclear)

    @property
    def _last(self) -> Reading | None:
        return self.readings[-1] if self.readings else None

    def _mode(self) -> Mode:
        if not (self._limits.are_given or any(reading.is_fixed for reading in self.readings)):
            return "autonomous"
        if any(reading.is_open or reading.is_goal for reading in self.readings):
            return "hybrid"
        return "specified"

    def _read_command(self, clause: Clause) -> None:
        if call := call_named_in(clause.command, self._situation):
            reading = Reading(call.action, call.params, call.where, is_fixed=True, is_open=False)
            self.readings.append(reading)
            return

        guess = _guess_intent(clause, self._situation)
        if self._read_as_limit(clause, guess.intent) or self._is_already_planned(clause):
            return
        if self._refuse(clause, guess.intent) or self._read_as_values(clause, guess):
            return
        self._read_as_step(clause, guess)

    def _read_as_limit(self, clause: Clause, intent: str) -> bool:
        command = Words(clause.command)
        is_restraint = command.starts_with(RESTRAINT)

        is_size_limit = (is_restraint or command.starts_with(_KEEPING)) and command.has(BYTES)
        # A request that begins with a size limit may be a request to restore within it.
        opens_restoration = not self._last and has_trait(intent, Trait.TREATS_DEGRADATIONS)
        if is_size_limit and not opens_restoration:
            self._limits.limit_size(clause)
            return True

        if is_restraint and not (self._last and self._last.take_values_from(clause)):
            self._limits.restrain(clause)
        return is_restraint

    def _is_already_planned(self, clause: Clause) -> bool:
        if not (self._last and has_trait(self._last.intent, Trait.FINDS_AND_REMOVES)):
            return False
        return Words(clause.command).is_only(_DELETE_THEM)

    def _refuse(self, clause: Clause, intent: str) -> bool:
        last_step = self._last_step()
        last_intent = last_step.action if last_step else None
        refusal = refusal_of(clause, intent, last_intent, self._situation.workflows)
        if refusal:
            self._unclear.append(clause.text)
            self.refusals.append(refusal)
        return refusal is not None

    def _read_as_values(self, clause: Clause, guess: Guess) -> bool:
        """Tries the clause as further values for the last step."""
        if not self._last:
            return False
        is_setting = Words(clause.command).starts_with(any_of("setting"))
        sets_last_step = is_setting and _share_settings(guess.intent, self._last.intent)
        if _is_own_step(guess) and not sets_last_step:
            return False
        return self._last.take_values_from(clause)

    def _read_as_step(self, clause: Clause, guess: Guess) -> None:
        is_open = guess.intent == MORE or Words(clause.command).has(any_of("opening"))
        intent = self._intent_in_context(clause, guess, is_open)
        if intent in NO_STEP or guess.probability < _LEAST_PROBABILITY:
            self._unclear.append(clause.text)
            return

        classes = self._situation.facts.classes if self._situation.facts else {}
        reading = reading_of(intent, clause, is_open, self._has_found(), classes)
        self._unclear += reading.unread
        if not (self._last and self._last.absorb(reading, clause)):
            self.readings.append(reading)

    def _intent_in_context(self, clause: Clause, guess: Guess, is_open: bool) -> str:
        """Gives "fix them" and "whatever else helps" their meaning from the last reading."""
        if not self._last:
            return guess.intent
        last_intent = self._last.intent

        if is_open and (not _is_own_step(guess) or guess.intent in goals.GOALS):
            return entry_of(last_intent).redirects.get(Cue.MORE, last_intent)
        if guess.intent == OTHER and Words(clause.command).is_only(_FIX_THEM):
            return _remedy_for(last_intent) or OTHER
        return guess.intent

    def _last_step(self) -> PlanStep | None:
        """Returns what was last asked for, in this request or in the one before it."""
        if self._last:
            return PlanStep(action=self._last.intent, params=self._last.params)
        return self._situation.last_steps[-1] if self._situation.last_steps else None

    def _has_found(self) -> bool:
        """Whether there are samples to which "them" can refer."""
        step = self._last_step()
        if step is None:
            return False
        rates_some = has_trait(step.action, Trait.RATES_DEGRADATIONS) and bool(step.params)
        return rates_some or has_trait(step.action, Trait.FINDS_SAMPLES)


def _guess_intent(clause: Clause, situation: Situation) -> Guess:
    if _is_follow_up(clause, situation):
        return Guess(OTHER, 1)

    intent, probability = _classify(clause)
    redirects = entry_of(intent).redirects
    text = Words(clause.text)
    command = Words(clause.command)

    wants_outside = situation.outside or text.has(rf"{any_of('outside')} {IMAGES}")
    if Cue.OUTSIDE in redirects and wants_outside:
        return Guess(redirects[Cue.OUTSIDE], probability)
    if Cue.METRIC in redirects and text.has(METRIC) and not text.has(ANY_KIND):
        return Guess(redirects[Cue.METRIC], 1)
    if Cue.DELETING in redirects and command.starts_with(rf"{DELETE}\b"):
        return Guess(redirects[Cue.DELETING], probability)
    if Cue.QUESTION in redirects and command.starts_with(_QUESTION):
        return Guess(redirects[Cue.QUESTION], probability)
    return Guess(intent, probability)


def _classify(clause: Clause) -> Guess:
    """Where the command alone names a step, it counts as much as the whole clause does."""
    probabilities = intents_of(clause.text)
    if clause.context and best_guess(clause.command).intent not in (*NO_STEP, *goals.GOALS):
        alone = intents_of(clause.command)
        probabilities = {
            intent: (probability + alone.get(intent, 0)) / 2
            for intent, probability in probabilities.items()
        }
    return Guess(*max(probabilities.items(), key=lambda entry: entry[1]))


def _is_own_step(guess: Guess) -> bool:
    return guess.intent not in NO_STEP and guess.probability > _FAIRLY_SURE


def _share_settings(first: str, second: str) -> bool:
    return (
        first == second
        or first in entry_of(second).shares_settings_with
        or second in entry_of(first).shares_settings_with
    )


def _remedy_for(check: str) -> str | None:
    """Returns the step that mends what a checking step finds."""
    for name, entry in phrasebook.entries().items():
        if entry.redirects.get(Cue.QUESTION) == check:
            return name
    return None


def _split_shared_verb(clause: Clause) -> list[Clause]:
    """Takes "check for duplicates and blurry frames" as two clauses with one verb."""
    match = re.match(rf"(?P<verb>{_SHARED_VERB}) (?P<objects>.+)", clause.command, re.I)
    objects = re.split(r",? and |, | or ", match["objects"]) if match else []
    if not match or len(objects) < 2:
        return [clause]

    parts = [Clause(f"{match['verb']} {item}") for item in objects]
    intents = {best_guess(part.command).intent for part in parts}
    are_about_faults = all(has_trait(intent, Trait.ABOUT_FAULTS) for intent in intents)
    return parts if len(intents) > 1 and are_about_faults else [clause]


def _is_follow_up(clause: Clause, situation: Situation) -> bool:
    return bool(situation.last_steps) and Words(clause.text).starts_with(_FOLLOW_UP)


def _plan_follow_up(request: str, clauses: list[Clause], situation: Situation) -> Plan:
    """Plans a request such as "now only the night ones": the last plan again, changed."""
    if not (clauses and _is_follow_up(clauses[0], situation)):
        return Plan(unclear=[request])

    amended_steps = [amend(step, request) for step in situation.last_steps]
    takes_all = any(has_trait(step.action, Trait.TAKES_ALL) for step in situation.last_steps)
    if takes_all:
        return Plan(question=WHICH_SAMPLES)
    if not any(amended_steps):
        return Plan(unclear=[request])
    steps = [new or old for new, old in zip(amended_steps, situation.last_steps, strict=True)]
    return Plan(mode="specified", steps=steps)
