"""Reads a request clause by clause, and plans nothing unless it has a use for every word.

The plain verbs, renamings and questions have a grammar each. For any other clause a classifier says
which step is meant, and readers find its selection and its values.
"""

import re
from contextlib import suppress

from agenticvision.assistant.mcp.client import call_tool
from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.planning.builtin.clauses import Clause, clauses_of
from agenticvision.assistant.planning.builtin.enquiries import enquiry_in
from agenticvision.assistant.planning.builtin.guessing import (
    guess_intent,
    is_own_step,
    only_answers,
    remedy_for,
    share_settings,
    split_shared_verb,
)
from agenticvision.assistant.planning.builtin.intents import MORE, NO_STEP, OTHER, Guess
from agenticvision.assistant.planning.builtin.lexicon import (
    BYTES,
    DELETE,
    EXCEPTING,
    IMAGES,
    ONLY,
    RESTRAINT,
    any_of,
)
from agenticvision.assistant.planning.builtin.limits import Limits
from agenticvision.assistant.planning.builtin.named_calls import call_described_by, call_named_in
from agenticvision.assistant.planning.builtin.plain_verbs import plain_verb_in
from agenticvision.assistant.planning.builtin.questions import counts_for, is_question
from agenticvision.assistant.planning.builtin.reading import Reading, reading_of
from agenticvision.assistant.planning.builtin.refusals import (
    refuse_the_impossible,
    refuse_the_misleading,
)
from agenticvision.assistant.planning.builtin.renamings import renaming_in
from agenticvision.assistant.planning.builtin.scopes import as_images, is_selection
from agenticvision.assistant.planning.builtin.surroundings import Surroundings, surroundings_of
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import (
    Mode,
    NotUnderstoodError,
    Plan,
    PlanStep,
    Scope,
    Situation,
    UnfitError,
)
from agenticvision.engine.reports import some_of

WHAT_TO_DO = (
    "What would you like done with the data? I can count, check, clean, restore, label, tag, "
    "remove, augment, search, split, version, import and export images."
)

_LEAST_PROBABILITY = 0.2  # Of an intent. Below it, a clause is not understood.

_FOLLOW_UP = (
    r"(?:(?:do )?(?:the same|it|that|again) )*"
    r"(?:only|just|for|on|with|at|same|(?:what|how) about)\b"
)
_OWN_SUBJECT = rf"(?!the |only |just )(?:\w+ )?{IMAGES}(?<!ones)"
_DONT = r"(?:don't|do not|never)\b"
_KEEPING = r"keep|make sure|ensure|stay"
_FIX_THEM = r"(?:fix|repair|mend|sort|handle) \w+(?: out)?"
_DELETE_THEM = rf"{DELETE} (?:them|those|these|it|any|(?:what|any) you find)\W*"
_NOTHING_TO_DO = "As you say, I will do nothing. What would you like done instead?"
_QUESTION_OR_COMMAND = (
    "I change nothing for a question. If you want it done, say it without the question mark."
)
_ONLY_THE_VIEW = (
    "I have been given a view, and not the whole dataset. Clear its filters and its selection, "
    "and ask again; or leave out “the whole dataset”, if you mean the view."
)
_TAGGING_THEM = r"(?:tag|mark|flag) (?:them|those|these)\b"
# "Mark it done" names its tag, but "mark those that are degraded" says what to find.
_TAGGING_BY_NAME = (
    r"(?:tag|mark|flag) .*\bas\b|un-?tag\b|re-?name\b"
    r"|(?:tag|mark|flag) .* (?:done|ok|okay|checked|reviewed|approved|verified|todo)\W*$"
)


def draft(request: str, situation: Situation) -> Plan:
    """Returns the plan for a request. It is not yet completed or checked.

    Raises:
        UnfitError: If a word of it is not understood, or it asks for what cannot be done.
    """
    clauses = clauses_of(request, situation.inventory)
    if not clauses:
        return Plan()

    wanted = [clause.command for clause in clauses if not Words(clause.command).starts_with(_DONT)]
    for command in (*wanted, ", ".join(wanted)):
        refuse_the_misleading(command)

    is_of_a_view = situation.inventory and not situation.inventory.is_whole
    if is_of_a_view and Words(request).has(r"\b(?:whole|entire|full|complete) data ?set\b"):
        raise UnfitError(_ONLY_THE_VIEW)

    plan = _draft_of(request, clauses, situation)
    # A tool may well answer a question, and what it does is not known here.
    changing = [step for step in plan.steps if not only_answers(step.action)]
    if all(clause.is_asked for clause in clauses) and any(
        step.action != call_tool.name for step in changing
    ):
        raise UnfitError(_QUESTION_OR_COMMAND)
    return plan


def _draft_of(request: str, clauses: list[Clause], situation: Situation) -> Plan:
    if len(clauses) == 1 and not Words(request).has(EXCEPTING):
        call = call_named_in(request, situation)  # As typed, so that no argument is respelt.
        if call:
            return Plan(mode="specified", steps=[call])
    if len(clauses) == 1 and _is_follow_up(clauses[0], situation):
        return _plan_follow_up(clauses[0].text, situation)

    reader = _RequestReader(situation)
    try:
        for clause in clauses:
            for part in split_shared_verb(clause):
                reader.read(part)
    except NotUnderstoodError:
        call = None if reader.readings else call_described_by(request, situation.tools)
        if call:
            return Plan(mode="specified", steps=[call])
        if len(clauses) > 1 and _is_follow_up(clauses[0], situation):
            return _plan_follow_up(request, situation)
        raise
    return reader.plan() if reader.readings else Plan(question=_NOTHING_TO_DO)


class _RequestReader:
    """Reads the clauses of one request, each in the light of those before it."""

    def __init__(self, situation: Situation) -> None:
        self.readings: list[Reading] = []
        self._situation = situation
        self._limits = Limits(self.readings, situation.inventory)

    def read(self, clause: Clause) -> None:
        if call := call_named_in(clause.command, self._situation):
            self.readings.append(Reading.of(call))
        elif not (self._read_as_limit(clause) or self._is_already_planned(clause)):
            self._read_command(self._limits.without_exception(clause))

    def plan(self) -> Plan:
        steps = []
        for reading in self.readings:
            means = goals.steps_for(
                reading.intent, reading.params, reading.is_open, self._situation
            )
            steps += self._limits.apply(means, reading)

        self._limits.require_met(steps)
        return Plan(mode=self._mode(), steps=goals.without_repeats(steps))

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
        surroundings = self._surroundings_of(clause)
        if self._read_as_setting(clause):
            return

        doubt = None
        try:
            if steps := self._steps_by_grammar(clause, surroundings):
                self._add(steps, clause, surroundings)
                return
        except NotUnderstoodError as error:
            doubt = error

        refuse_the_impossible(clause.command)
        guess = guess_intent(clause, self._situation)
        self._refuse_workflow(clause, guess)
        if doubt and not _may_stand_in(guess, clause):
            raise doubt
        if not doubt and self._read_as_values(clause, guess):
            return
        try:
            self._read_as_step(clause, guess, surroundings)
        except NotUnderstoodError as error:
            raise doubt or error from None

    def _steps_by_grammar(
        self, clause: Clause, surroundings: Surroundings
    ) -> list[PlanStep] | None:
        command = re.sub(r"^(?:just|only|simply) (?!keep)", "", clause.command, flags=re.I)
        if enquiry := enquiry_in(command, surroundings, self._step_for):
            return [enquiry]
        if clause.is_asked and not is_question(command):
            return self._steps_for_bare_question(command, surroundings)
        if not is_question(command):
            if steps := plain_verb_in(command, surroundings):
                return steps
            if renaming := renaming_in(command, surroundings):
                return [renaming]
        return counts_for(command, surroundings)

    def _steps_for_bare_question(
        self, command: str, surroundings: Surroundings
    ) -> list[PlanStep] | None:
        """Takes "delete cam01?" for "should I …", and "any trucks?" for "are there …"."""
        if not Words(command).starts_with(any_of("verbs", "light_verbs", "asking")):
            is_worded = Words(command).has(r"\b(?:count|number|average|mean|most|distribution)\b")
            return counts_for(command if is_worded else f"are there {command}", surroundings)

        step = self._step_for(command)
        if step and not only_answers(step.action):
            return [PlanStep(action="advise", params={"action": step.action}, where=step.where)]
        return counts_for(command, surroundings)

    def _step_for(self, command: str) -> PlanStep | None:
        """Returns the main step of a command that is only spoken of."""
        reader = _RequestReader(self._situation)
        with suppress(UnfitError):
            reader.read(Clause(command))
        if reader.readings and reader.readings[0].intent not in goals.GOALS:
            return PlanStep(action=reader.readings[0].intent, where=reader.readings[0].where)

        intent = guess_intent(Clause(command), self._situation).intent
        return None if intent in (*NO_STEP, *goals.GOALS) else PlanStep(action=intent)

    def _add(self, steps: list[PlanStep], clause: Clause, surroundings: Surroundings) -> None:
        self._drop_topic(surroundings)
        if self._goes_before_last(clause):
            self.readings[-1:-1] = map(Reading.of, steps)
            return

        first, *others = map(Reading.of, steps)
        if not (self._last and self._last.absorb(first, clause)):
            self.readings.append(first)
        self.readings += others

    def _goes_before_last(self, clause: Clause) -> bool:
        """In "train, and use cam02 as val", the move must come first to be of any use."""
        is_training = self._last and has_trait(self._last.intent, Trait.SPARES_HELD_OUT)
        is_holding_out = is_training and Words(clause.command).starts_with(r"(?:use|hold)\b")
        return bool(is_holding_out or self._images_losing_labels(clause))

    def _images_losing_labels(self, clause: Clause) -> Scope | None:
        """In "remove the trucks and tag those images", only the trucks tell which are meant."""
        last = self._last
        if not (last and last.where and last.where.boxes and has_trait(last.intent, Trait.EMPTIES)):
            return None
        return as_images(last.where) if Words(clause.command).starts_with(_TAGGING_THEM) else None

    def _drop_topic(self, surroundings: Surroundings) -> None:
        """In "take the cam01 frames and export them", the first clause is no step."""
        if self._last and self._last.is_listing and surroundings.is_topic:
            self.readings.pop()

    def _read_as_limit(self, clause: Clause) -> bool:
        command = Words(clause.command)
        is_restraint = command.starts_with(RESTRAINT) or self._limits.is_sparing(clause)

        is_size_limit = (is_restraint or command.starts_with(_KEEPING)) and command.has(BYTES)
        if is_size_limit:
            # A request that begins with a size limit may be a request to restore within it.
            intent = guess_intent(clause, self._situation).intent
            if self._last or not has_trait(intent, Trait.TREATS_DEGRADATIONS):
                self._limits.limit_size(clause)
                return True

        if is_restraint and not (self._last and self._last.take_upper_limit_from(clause)):
            self._limits.restrain(clause)
        return is_restraint

    def _is_already_planned(self, clause: Clause) -> bool:
        if not (self._last and Words(clause.command).is_only(_DELETE_THEM)):
            return False
        remover = entry_of(self._last.intent).redirects.get(Cue.DELETING)
        if remover:
            self._last.intent = remover
        return bool(remover) or has_trait(self._last.intent, Trait.FINDS_AND_REMOVES)

    def _refuse_workflow(self, clause: Clause, guess: Guess) -> None:
        if Words(clause.command).has(r"\bworkflow\b") and guess.intent not in goals.GOALS:
            workflows = some_of(self._situation.workflows) or "none"
            raise UnfitError(f"The workflows that I can run: {workflows}.")

    def _read_as_setting(self, clause: Clause) -> bool:
        """After a detector's run, "only keep boxes over 0.7" is its threshold, and no removal."""
        command = Words(clause.command)
        if not (self._last and command.starts_with(rf"(?:only |just )?{any_of('setting')}")):
            return False
        is_keeping = command.starts_with(r"(?:only |just )?keep")
        if not (is_keeping and has_trait(self._last.intent, Trait.READS_CLASSES)):
            return self._read_as_values(clause, guess_intent(clause, self._situation))

        if self._last.take_values_from(clause, self._situation.inventory):
            return True
        if command.has(ONLY):
            raise NotUnderstoodError([clause.command])
        return False

    def _read_as_values(self, clause: Clause, guess: Guess) -> bool:
        """Tries the clause as further values for the last step."""
        if not self._last:
            return False
        is_setting = Words(clause.command).starts_with(any_of("setting"))
        sets_last_step = is_setting and share_settings(guess.intent, self._last.intent)
        if is_own_step(guess) and not sets_last_step:
            return False
        return self._last.take_values_from(clause, self._situation.inventory)

    def _read_as_step(self, clause: Clause, guess: Guess, surroundings: Surroundings) -> None:
        is_open = guess.intent == MORE or Words(clause.command).has(any_of("opening"))
        intent = self._intent_in_context(clause, guess, is_open)
        if intent in NO_STEP or guess.probability < _LEAST_PROBABILITY:
            raise NotUnderstoodError([clause.text], "" if self._last else WHAT_TO_DO)

        is_renaming = has_trait(intent, Trait.RENAMES) and not is_question(clause.command)
        if is_renaming and (renaming := renaming_in(clause.command, surroundings, is_sure=True)):
            self._add([renaming], clause, surroundings)
            return

        reading = reading_of(intent, clause, is_open, surroundings)
        if reading.where and reading.where.called and not is_own_step(guess):
            raise NotUnderstoodError(reading.where.called)
        self._drop_topic(surroundings)
        if not (self._last and self._last.absorb(reading, clause)):
            self.readings.append(reading)

    def _intent_in_context(self, clause: Clause, guess: Guess, is_open: bool) -> str:
        """Gives "fix them" and "whatever else helps" their meaning from the last reading."""
        if not self._last:
            return guess.intent
        last_intent = self._last.intent

        if is_open and (not is_own_step(guess) or guess.intent in goals.GOALS):
            return entry_of(last_intent).redirects.get(Cue.MORE, last_intent)
        if Words(clause.command).is_only(_FIX_THEM):
            return remedy_for(last_intent) or OTHER
        return guess.intent

    def _surroundings_of(self, clause: Clause) -> Surroundings:
        inventory = self._situation.inventory
        if self._limits.mentioned and not self._last:
            earlier = Surroundings(inventory, self._limits.mentioned, is_subject=True)
        elif self._last and self._last.is_listing:
            earlier = Surroundings(inventory, self._last.where, is_topic=True)
        elif images := self._images_losing_labels(clause):
            earlier = Surroundings(inventory, images, is_topic=True)
        else:
            earlier = Surroundings(inventory, self._last_samples())
        return surroundings_of(clause, earlier)

    def _last_samples(self) -> Scope | None:
        """Returns what "them" stands for, from this request or from the one before it."""
        if self._last:
            step = PlanStep(action=self._last.intent, params=self._last.params)
            step.where = self._last.where
        elif self._situation.last_steps:
            step = self._situation.last_steps[-1]
        else:
            return None

        rates_some = has_trait(step.action, Trait.RATES_DEGRADATIONS) and bool(step.params)
        if rates_some or has_trait(step.action, Trait.FINDS_SAMPLES):
            return Scope(found=True)
        is_gone = has_trait(step.action, Trait.EMPTIES) or has_trait(
            step.action, Trait.MAKES_DATASET
        )
        return None if is_gone else step.where


def _may_stand_in(guess: Guess, clause: Clause) -> bool:
    """Whether a clause that begins like a plain verb's or a count's is for another step."""
    if Words(clause.command).starts_with(_TAGGING_BY_NAME):
        return has_trait(guess.intent, Trait.READS_NAMES)  # As in "tag this version as final".
    return guess.intent != OTHER


def _is_follow_up(clause: Clause, situation: Situation) -> bool:
    words = Words(clause.text)
    if not situation.last_steps or clause.topic:
        return False
    if is_question(clause.command):
        return words.starts_with("(?:what|how) about")
    # "Any images without cars?" stands by itself, unlike "and in cam02?".
    is_whole_question = clause.is_asked and words.starts_with(_OWN_SUBJECT)
    if is_whole_question or words.starts_with(r"any(?:thing)?\b"):
        return False
    is_command = words.starts_with(rf"(?:only|just) {any_of('verbs', 'light_verbs')} ")
    is_change = words.starts_with(_FOLLOW_UP) and not is_command
    return is_change or is_selection(clause.text, situation.inventory)


def _plan_follow_up(request: str, situation: Situation) -> Plan:
    """Plans a request such as "now only the night ones": the last plan again, changed."""
    steps = []
    doubt: UnfitError = NotUnderstoodError([request])
    for step in situation.last_steps:
        try:
            steps.append(amend(step, request, situation.inventory) or step)
        except NotUnderstoodError as error:  # The change may be for another of the steps.
            steps.append(step)
            doubt = error
    if steps == situation.last_steps:
        raise doubt
    return Plan(mode="specified", steps=[step.model_copy(deep=True) for step in steps])
