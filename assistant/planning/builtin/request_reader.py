"""Reads the clauses of one request, each in the light of those before it."""

import re
from contextlib import suppress
from dataclasses import replace

from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.grammars import steps_by_grammar
from agenticvision.assistant.planning.builtin.guessing import (
    asked_of_videos,
    guess_intent,
    is_own_step,
    only_answers,
    remedy_for,
    share_settings,
)
from agenticvision.assistant.planning.builtin.inheriting import (
    inherited_scope,
    lacks_object,
    require_clear_findings,
    require_clear_place,
)
from agenticvision.assistant.planning.builtin.intents import MORE, NO_STEP, OTHER, Guess
from agenticvision.assistant.planning.builtin.keeping import keeping_in
from agenticvision.assistant.planning.builtin.lexicon import (
    BYTES,
    DELETE,
    IMAGES,
    ONLY,
    RESTRAINT,
    any_of,
)
from agenticvision.assistant.planning.builtin.limits import Limits
from agenticvision.assistant.planning.builtin.named_calls import call_named_in
from agenticvision.assistant.planning.builtin.questions import is_question
from agenticvision.assistant.planning.builtin.reading import Reading, reading_of
from agenticvision.assistant.planning.builtin.refusals import refuse_the_impossible
from agenticvision.assistant.planning.builtin.renamings import renaming_in
from agenticvision.assistant.planning.builtin.scopes import as_images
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
_KEEPING = r"keep|make sure|ensure|stay"
_FIX_THEM = r"(?:fix|repair|mend|sort|handle) \w+(?: out)?"
# In "the vans are really trucks, rename them", the statement is all of the request.
_ARE_REALLY = r"\b(?:is|are) (?:actually|really)\b"
_RENAME_THEM = r"(?:rename|relabel|reclassify|change) (?:them|those|it)\W*"
_DELETE_THEM = rf"{DELETE} (?:them|those|these|it|any|(?:what|any) you find)\W*"
_THE_OTHER_IMAGES = rf"\bthe (?:rest|others|(?:other|remaining) {IMAGES})\b"
_IT = r"^\w+(?: \w+)? it\b"
_TAGGING_THEM = r"(?:tag|mark|flag) (?:them|those|these)\b"
# "Mark it done" names its tag, but "mark those that are degraded" says what to find.
_TAGGING_BY_NAME = (
    r"(?:tag|mark|flag) .*\bas\b|un-?tag\b|re-?name\b"
    r"|(?:tag|mark|flag) .* (?:done|ok|okay|checked|reviewed|approved|verified|todo)\W*$"
)


class RequestReader:
    """Collects a reading for each thing that is asked for, and the limits on them."""

    def __init__(self, situation: Situation) -> None:
        self.readings: list[Reading] = []
        self._situation = situation
        self._said_of_it: list[Reading] = []
        self._notes: list[str] = []
        self._limits = Limits(self.readings, situation.inventory)

    def read(self, clause: Clause) -> None:
        count_before = len(self.readings)
        call = keeping_in(clause) or call_named_in(clause.command, self._situation)
        if call:
            self.readings.append(Reading.of(call))
        elif not (self._read_as_limit(clause) or self._is_already_planned(clause)):
            self._read_command(self._limits.without_exception(clause))
        if Words(clause.command).has(_IT):
            self._said_of_it += self.readings[count_before:]
        if len(self.readings) == count_before + 1 and not call:
            self._inherit_samples(clause)

    def plan(self) -> Plan:
        self._require_clear_pronouns()
        steps = []
        for reading in self.readings:
            means = goals.steps_for(
                reading.intent, reading.params, reading.is_open, self._situation
            )
            steps += self._limits.apply(means, reading)

        self._limits.require_met(steps)
        return Plan(mode=self._mode(), steps=goals.without_repeats(steps), notes=self._notes)

    @property
    def _last(self) -> Reading | None:
        return self.readings[-1] if self.readings else None

    def _inherit_samples(self, clause: Clause) -> None:
        *before, reading = self.readings
        require_clear_place(reading, before, clause)
        require_clear_findings(reading, before, clause)
        if lacks_object(reading, clause) and (named := inherited_scope(reading, before)):
            reading.where = named
            self._notes.append(
                f"I took “{clause.command}” to be for the {named} too. For all, say “everything”."
            )

    def _require_clear_pronouns(self) -> None:
        """In "denoise cam01 and export it", "it" may be that camera or the dataset."""
        named: Scope | None = None
        for reading in reversed(self.readings):
            is_gone = has_trait(reading.intent, Trait.EMPTIES) and any(
                later in self._said_of_it for later in self.readings[self.readings.index(reading) :]
            )
            if reading.where and reading.where.images.keys and not is_gone:
                named = reading.where.images

        for reading in self._said_of_it:
            is_saving = has_trait(reading.intent, Trait.READS_NAMES)
            if named and not (reading.where or is_saving or only_answers(reading.intent)):
                raise UnfitError(f"Is “it” the {named}, or all images? Say “them” or “everything”.")

    def _mode(self) -> Mode:
        if not (self._limits.are_given or any(reading.is_fixed for reading in self.readings)):
            return "autonomous"
        if any(reading.is_open or reading.is_goal for reading in self.readings):
            return "hybrid"
        return "specified"

    def _read_command(self, clause: Clause) -> None:
        statement = clause.context or clause.topic
        if Words(clause.command).is_only(_RENAME_THEM) and Words(statement).has(_ARE_REALLY):
            topic = clause.topic if clause.context else ""
            clause = replace(clause, command=statement, context="", topic=topic)
        surroundings = self._surroundings_of(clause)
        if self._read_as_setting(clause):
            return

        doubt = None
        try:
            is_plain = not asked_of_videos(clause, self._situation)
            if is_plain and (steps := steps_by_grammar(clause, surroundings, self._step_for)):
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
            self._read_as_step(clause, guess, surroundings, stands_in=bool(doubt))
        except NotUnderstoodError as error:
            raise doubt or error from None

    def _step_for(self, command: str) -> PlanStep | None:
        """Returns the main step of a command that is only spoken of."""
        reader = RequestReader(self._situation)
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

    def _read_as_step(
        self, clause: Clause, guess: Guess, surroundings: Surroundings, stands_in: bool
    ) -> None:
        is_open = guess.intent == MORE or Words(clause.command).has(any_of("opening"))
        rest = re.search(_THE_OTHER_IMAGES, clause.command, re.I)
        if rest and not (self._last or self._situation.inventory is None):
            raise NotUnderstoodError([rest[0]], "Which samples are those? Name them.")
        intent = self._intent_in_context(clause, guess, is_open)
        if intent in NO_STEP or guess.probability < _LEAST_PROBABILITY:
            raise NotUnderstoodError([clause.text], "" if self._last else WHAT_TO_DO)

        is_renaming = has_trait(intent, Trait.RENAMES) and not is_question(clause.command)
        if is_renaming and (renaming := renaming_in(clause.command, surroundings, is_sure=True)):
            self._add([renaming], clause, surroundings)
            return

        reading = reading_of(intent, clause, is_open, surroundings, stands_in)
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

        is_of_sources = Words(clause.command).has(r"\b(?:sources?|sites?|hubs?|where)\b")
        if is_open and is_of_sources and has_trait(last_intent, Trait.QUERIES_OUTSIDE):
            return last_intent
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

        if Reading.of(step).finds_samples:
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
