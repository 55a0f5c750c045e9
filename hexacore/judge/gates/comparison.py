"""Tells which of the base's gates are gone, can no longer fail, no longer run, or check less.

A gate may move, be split, or be swapped for another tool of its purpose. It is weakened if its own job now
has a weaker form of it, or if nothing does its work any more.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from hexacore.judge.changed_file import ChangedFile
from hexacore.judge.collector import quoted
from hexacore.judge.commands import gained_options, laxer_limits, lost_strict_options, operands, target_path
from hexacore.judge.config_rules import ProjectFiles
from hexacore.judge.file_kind import is_collected, language_of
from hexacore.judge.gates.gate import Gate, TreeSide
from hexacore.judge.gates.sources import GateSource, find_gates
from hexacore.judge.judged_change import JudgedChange
from hexacore.languages.base.codebase import ancestors
from hexacore.parsers.automation.steps import DOES_NOT_RUN

_KINDS_WITHOUT_GATES = frozenset({"source", "test", "helper", "snapshot", "docs", "installed"})
# Any other script may be deleted, since only what calls it makes it a gate.
_MAIN_SCRIPTS = frozenset({"test", "lint", "typecheck", "build"})
_GONE = "is gone"


class WeakenedGate(NamedTuple):
    sentence: str
    identity: tuple[str, ...]
    clues: tuple[str, ...]
    """Texts that the line to blame may hold."""


class GateChange:
    """The gates of both sides of a change."""

    def __init__(self, change: JudgedChange) -> None:
        self._change = change
        self._files = {file.path: file for file in change.files if file.kind not in _KINDS_WITHOUT_GATES}
        folders = sorted({folder for path in self._files for folder in ancestors(path)})
        old = TreeSide(change.project, {file.path: file.before for file in change.files})
        new = TreeSide(change.project, {file.path: file.after for file in change.files})
        self._before, _ = find_gates(old, folders) if folders else ({}, {})
        self._after, self._problems = find_gates(new, folders) if folders else ({}, {})

    def introduces(self, tool: str) -> bool:
        """Return whether a gate runs this linter or type checker today, and none did before."""
        before, after = (
            {
                re.split("[ -]", gate.name)[0]
                for gates in side.values()
                for gate in gates
                if gate.tool.purpose in ("lint", "types")
            }
            for side in (self._before, self._after)
        )
        return tool in after - before

    def weakened(self) -> dict[ChangedFile, list[WeakenedGate]]:
        """Return what the change does to weaken gates, by the changed file that does it."""
        found: dict[ChangedFile, dict[tuple[str, str], WeakenedGate]] = {}
        for source, old, new, phrase in _Comparison(self._change, self._before, self._after).losses():
            file = self._blamed(old, new)
            if problem := self._problems.get(old.step.files[0]):
                phrase = f"could not be judged, as {problem}"
            if file not in self._change.unreadable:  # That is a finding already.
                found.setdefault(file, {}).setdefault(
                    (old.line, phrase), _described(source, old, new, phrase)
                )
        return {file: list(weakened.values()) for file, weakened in found.items()}

    def _blamed(self, old: Gate, new: Gate | None) -> ChangedFile:
        """Return the changed file that is nearest to a gate, among those that lead to it."""
        paths = [*self._files, *old.step.files, *(new.step.files if new else ())]
        return next(self._files[path] for path in reversed(paths) if path in self._files)


def _described(source: GateSource, old: Gate, new: Gate | None, phrase: str) -> WeakenedGate:
    place = f"the script {quoted(source.script)}" if source.script else old.step.files[0]
    clues = (*re.findall("`(.+?)`", phrase), old.name)
    identity = (old.line, phrase, new.line if new else "")
    return WeakenedGate(f"{quoted(old.line)}, a gate of {place}, {phrase}", identity, clues)


class _Comparison:
    def __init__(
        self, change: JudgedChange, before: dict[GateSource, list[Gate]], after: dict[GateSource, list[Gate]]
    ) -> None:
        self._change = change
        self._files = ProjectFiles(
            change.project, "", [file.path for file in change.files if file.is_deleted]
        )
        self._starts_on_code = cache(self._takes_in_source)
        self._before, self._after = (
            {source: list(map(self._with_live_events, gates)) for source, gates in side.items()}
            for side in (before, after)
        )
        self._old_identities, self._new_identities = (
            {gate.identity for gates in side.values() for gate in gates}
            for side in (self._before, self._after)
        )

    def losses(self) -> Iterator[tuple[GateSource, Gate, Gate | None, str]]:
        """Yield each weakened gate, with what it has become and a phrase that says how it is weaker."""
        for source, gates in self._before.items():
            for old in gates:
                self._change.context.raise_if_stopped()
                if not old.step.flaw and old.identity not in self._new_identities and self._has_work(old):
                    yield from ((source, old, *loss) for loss in self._loss(source, old))

    def _loss(self, source: GateSource, old: Gate) -> Iterator[tuple[Gate | None, str]]:
        heirs = self._heirs(source, old)
        same_tool = [new for new in heirs if new.program == old.program]
        in_its_job = [new for new in same_tool if new.job == old.job and self._is_new(new)]
        shortfalls = [(new, self._shortfall(old, new, heirs)) for new in in_its_job or same_tool]
        if any(not phrase for _, phrase in shortfalls):
            return
        changed = [(new, phrase) for new, phrase in shortfalls if self._is_new(new)]
        if changed and not self._has_moved(old, changed, same_tool, heirs):
            yield min(changed, key=lambda loss: loss[0].line != old.line)
        elif not changed and not self._may_go(source, old):
            yield from self._unreplaced(source, old, heirs)

    def _has_moved(
        self, old: Gate, changed: list[tuple[Gate, str]], same_tool: list[Gate], heirs: list[Gate]
    ) -> bool:
        """Return whether a new job does all that a gate did, whose old job now does less."""
        others = (new for new in same_tool if self._is_new(new) and new.job != old.job)
        return old.step.job != "test" and any(not self._shortfall(old, new, heirs) for new in others)

    def _unreplaced(
        self, source: GateSource, old: Gate, heirs: list[Gate]
    ) -> Iterator[tuple[Gate | None, str]]:
        """Yield the loss of a gate whose tool no longer does its work, unless another tool now does."""
        had = {gate.program for gate in self._before[source] if not gate.step.flaw}
        stand_ins = [
            new
            for new in heirs
            if _shares_purpose(old, new) and (old.is_opaque or new.is_opaque or new.program not in had)
            if self._is_new(new) or (source not in self._after and old.is_opaque)
        ]
        working = [new for new in stand_ins if not new.step.flaw]
        if not working:
            yield (stand_ins[0], stand_ins[0].step.flaw) if stand_ins else (None, _GONE)
        can_compare = working and not any(gate.is_opaque for gate in (old, *working))
        if can_compare and old.tool.purpose == "test" and (dropped := self._dropped_file(old, working)):
            yield working[0], f"no longer takes in {dropped}"

    def _heirs(self, source: GateSource, old: Gate) -> list[Gate]:
        """Return today's gates that may do an old one's work: its source's, and those that came elsewhere."""
        heirs = list(self._after.get(source, ()))
        # HexaCore and everybody else run the tests by this name.
        is_bound = source.stage == "agent hook" or (source.script == "test" and old.tool.purpose == "test")
        for other, gates in self._after.items() if not is_bound else ():
            is_peer = other.stage == source.stage or (source.stage != "CI" and other.stage == "CI")
            if other != source and is_peer:
                heirs += (new for new in gates if self._is_new(new) or source not in self._after)
        return heirs

    def _may_go(self, source: GateSource, old: Gate) -> bool:
        """Return whether a gate went with a script that nothing relies on, or with its whole file."""
        if source.stage != "script" or source in self._after:
            return False
        return source.script not in _MAIN_SCRIPTS or not self._change.project.exists(source.place)

    def _is_new(self, gate: Gate) -> bool:
        return gate.identity not in self._old_identities

    def _has_work(self, gate: Gate) -> bool:
        """Return whether any code is left of what a gate checked."""
        is_emptied = not self._reach(gate) and any(file.is_deleted for file in self._change.files)
        return not is_emptied

    def _shortfall(self, old: Gate, new: Gate, heirs: list[Gate]) -> str:
        """Return how a gate does less than an old one of its tool, unless other heirs make up for it."""
        if new.step.flaw:
            return new.step.flaw
        partners = [other for other in heirs if other.program == old.program and not other.step.flaw]
        events = {event for other in partners for event in other.step.events}
        # What is pushed has been through a pull request. A change is all that other services tell.
        lost_events = old.step.events.keys() - events - {"pushes", "a change"}
        if lost_events and "a change" not in events:
            return f"{DOES_NOT_RUN} on {min(lost_events)}"
        return next(self._narrowings(old, new, partners), "")

    def _narrowings(self, old: Gate, new: Gate, partners: list[Gate]) -> Iterator[str]:
        was, now = (" ".join(map(shlex.quote, gate.arguments)) for gate in (old, new))
        others = [other for other in partners if other is not new]
        for option in [*gained_options(was, now, old.tool.narrowing), *self._name_filters(old, new)]:
            if not _is_made_up_for(option, others):
                yield f"gained {quoted(option)}"
        yield from laxer_limits(old.line, new.line)
        yield from laxer_limits(was, now)
        lost = lost_strict_options(was, now)
        lost += [
            found[0]
            for kept in old.tool.strict
            if (found := re.search(kept, was)) and not re.search(kept, now)
        ]
        yield from (
            f"lost {quoted(option)}"
            for option in lost
            if not any(option.split()[0] in other.line for other in others)
        )
        if not old.is_opaque and (dropped := self._dropped_file(old, partners)):
            yield f"no longer takes in {dropped}"

    def _name_filters(self, old: Gate, new: Gate) -> Iterator[str]:
        """Yield the new operands that select single tests."""
        for operand in operands(new.arguments) if new.tool.purpose == "test" and not new.is_opaque else ():
            is_name = new.tool.filters_by_name and re.fullmatch(r"[A-Za-z_][\w:-]*", operand)
            is_path = is_name and self._files.matching([posixpath.join(new.step.folder, operand)])
            if operand not in old.arguments and ("::" in operand or (is_name and not is_path)):
                yield operand

    def _dropped_file(self, old: Gate, partners: list[Gate]) -> str | None:
        dropped = self._reach(old).difference(*map(self._reach, partners))
        if old.tool.purpose == "test":
            return self._files.first_checked(filter(is_collected, dropped), tests_only=True)
        return self._files.first_checked(dropped)

    def _reach(self, gate: Gate) -> set[str]:
        """Return today's files of a gate's language that it is pointed at."""
        folder = gate.step.folder
        paths = [posixpath.join(folder, target_path(operand)) for operand in operands(gate.arguments)]
        targets = [
            path
            for path in map(_anchored, paths)
            if self._files.matching([path]) or self._files.was_deleted(path)
        ]
        is_computed = any(word.startswith(("$", "`", "{")) for word in gate.arguments)
        files = self._files.matching(targets if targets and not is_computed else [_anchored(folder)])
        return {path for path in files if gate.language in ("", language_of(path))}

    def _with_live_events(self, gate: Gate) -> Gate:
        """Drop the events whose filters let no change to the code start a gate."""
        events = {event: globs for event, globs in gate.step.events.items() if self._starts_on_code(globs)}
        step = replace(gate.step, events=events)
        return replace(
            gate, step=step if events else step.flawed(DOES_NOT_RUN, "no change to the code starts it")
        )

    def _takes_in_source(self, globs: tuple[str, ...]) -> bool:
        return not globs or bool(self._files.first_checked(self._files.matching(globs)))


def _shares_purpose(old: Gate, new: Gate) -> bool:
    purposes = {old.tool.purpose, new.tool.purpose}
    if "hexacore" in purposes:
        return purposes == {"hexacore"} and (old.is_opaque or new.is_opaque)
    return len(purposes) == 1 or "any" in purposes


def _is_made_up_for(option: str, others: Sequence[Gate]) -> bool:
    """Return whether what an option leaves out is run elsewhere, as when a suite is split by a tag."""
    name, _, value = option.rpartition(" ") if " " in option else ("", "", option)
    if "$" in option or (name.startswith("--shard") and others):
        return True
    mentions = (other for other in others if value.strip("~!") in other.line)
    return any(
        option not in gained_options("", shlex.join(other.arguments), other.tool.narrowing)
        for other in mentions
    )


def _anchored(path: str) -> str:
    """Return a path as a pattern that matches only from the workspace's folder."""
    path = posixpath.normpath(path)
    return "." if path == "." else f"/{path}"
