"""Closing the failures that went green as an episode, and crediting the lessons that the fix followed.

A fix followed a lesson if the distinctive terms of the lesson's solution are in the changed lines.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from hexacore.judge import roles
from hexacore.languages import all_languages
from hexacore.memory.learning.bending import bends_checks
from hexacore.memory.learning.open_failures import OpenCheck, OpenFailure, OpenProject
from hexacore.memory.lessons.episodes import save_episode
from hexacore.memory.lessons.identity import StoredLesson
from hexacore.memory.lessons.store import LIBRARY_PREFIX, LessonStore, library
from hexacore.memory.lessons.text import LessonText
from hexacore.memory.words import suffix_terms, terms
from hexacore.models.base import now
from hexacore.models.checks import Check
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.models.lessons import Episode
from hexacore.workspace.checkpoints.snapshots import changes_between, take_snapshot
from hexacore.workspace.checkpoints.trees import abridge_if_unreadable
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project

Terms = frozenset[str]

_IN_ANY_CODE = suffix_terms().union(
    terms(
        """function func fn def return if else elif end var let const self true false public private static
        pub class package int string str err json yaml yml toml src lib app internal"""
    )
)
_IN_ANY_ADVICE = frozenset(
    terms(
        """use using always never instead before after first then not no don doesn sure need needs fix fixes
        change changes call calls add adds remove put keep get set write writing read pass run only all any
        each every new same other rather avoid ensure check missing correct right proper properly one test
        tests error errors code file line value values result method usa usar siempre antes nunca"""
    )
)
_OPERATOR = re.compile(r"===|!==|>=|<=|\?\?|\?\.|&\.|\+=|-=")
_CODE = re.compile(
    r"`[^`\n]+`|(?<![\w.])[\w.]{1,80}\([^()\n]{0,80}\)?|\b\w{2,40}(?:\.|::|_)\w{2,}[\w.:]*"
    r"|\b[A-Za-z][a-z]{1,40}[A-Z]\w+"
)
_FENCED = re.compile(r"(?:```|~~~).*\n((?s:.*?))(?:```|~~~)")
# A word that only leads up to what is meant: the `math` of `math.Round`, the `make` of `make(map[K]V)`.
_LEAD_IN = re.compile(r"\b(?:(make)\( ?(\[|\w+)|(new) (\w+)|([A-Za-z]\w*+)(?:\.|::|->)(?=([A-Za-z]\w*)))")
_ASKS_TO_REMOVE = re.compile(r"(?i)\b(?:remov|delet|drop|elimin|quita|borra)")
_COMMENT = re.compile(r"\s*(?://|/\*|\* |# )")
# Tests that live in a source file: from their mark to the brace that closes at its indentation.
_TEST_STARTS = "|".join(filter(None, (language.inline_test_start for language in all_languages().values())))
_INLINE_TESTS = re.compile(rf"(?ms)^([ \t]*)(?:{_TEST_STARTS})\{{\s*?\n.*?(?:^\1\}}|\Z)")
_WINDOW_LINES = 12
_SMALL_FIX = 6  # In hunks. A larger change has a nil check somewhere, whatever it was that mended the test.
_MAX_FILE_BYTES, _MAX_COMPARED_LINES, _MAX_ADVICE_CHARS = 1_000_000, 2_000, 4_000
# How much of its weight a term brings if it is new to the file, new to its lines, or only in them.
_NOVEL, _ADDED, _CARRIED = 1.0, 0.6, 0.4
_ENOUGH_SHARE, _ENOUGH = 0.3, 3.0
_KEPT_FAILURES, _KEPT_FILES, _COMPARED_FILES = 20, 100, 300

_CHECK = r"(?:check|guard|test|handl|ensur|sure|verif|return|skip|comprue|comprob|valida)"
_NULL = r"(?:nil|null|none|undefined)"
_IF = r"\b(?:if|unless|elif)\b"
# Everyday remedies whose words and code share no term: "check for nil" is `if user == nil`. Each has what a
# solution says, in words that leave no doubt, and the code that does it in any language.
_REMEDIES = [
    (re.compile(rf"(?i)\b(?:{said})"), re.compile(written))
    for said, written in (
        (
            r"(?:ini[tc]iali[sz]|allocat|creat|mak)\w* (?:\S+ ){0,3}(?:maps?|mapas?|dict\w*)\b",
            r"make\(map\[|[:=] ?map\[.+\]\S+\{|new (?:Map|Dictionary)\b|Map::new|defaultdict\(|\w = \{\}",
        ),
        (
            rf"{_CHECK}.{{0,60}}\b(?:empty|length|bounds|vac[ií][ao])\b",
            rf"{_IF}.*(?:\blen\(|\.(?:[lL]ength|Count)\b|(?i:empty))|\bif not [\w.]+:",
        ),
        (
            rf"{_CHECK}.{{0,60}}\b{_NULL}\b(?<!return nil)(?<!return null)(?<!return none)|{_NULL}[ -]check",
            rf"{_IF}.*(?:(?<!err) (?:[=!]==?|is|is not) (?i:{_NULL})\b|\.nil\?|is_n(?:ull|il|one)\()",
        ),
        (
            rf"{_CHECK}.{{0,60}}\b(?:is|for|against|by|es) (?:not |a )?(?:zero|0|cero)\b",
            rf"{_IF}.*(?:[=!]==?|<=|>) ?0(?![.\d])|\bif not [\w.]+:",
        ),
        (
            r"get\b.{0,30}\b(?:default|fallback)|fall(?:s|ing)? back (?:to|on) (?:a|the) default",
            r"\.(?:get|fetch)\([^(),]+,|(?i:get\w*OrDefault)\(|unwrap_or| \?\? ",
        ),
        (
            r"mutex|(?:with|take|hold|use|under) (?:a|the) lock",
            r"\.R?[lL]ock\(\)|\bwith [\w.]*lock\b|\block \(",
        ),
        (
            r"lower[ -]?cas|case[ -]?(?:insensitiv|fold)|min[uú]sculas",
            r"(?i)(?:lower(?:case)?|fold)\(|downcase",
        ),
        (r"(?:trim|strip)\w*\b.{0,40}(?:space|blank)", r"\.[lr]?strip\b|\b[tT]rim\w*\("),
        (
            r"(?:conver|cast|turn)\w*.{0,40}(?:to (?:an? )?(?:str|string|text)\b|with str\b)",
            r"\bstr\(|strconv\.(?:Itoa|Format)|\.(?:[tT]oString|to_string|to_s)\b",
        ),
        (
            r"(?:conver|cast|pars)\w*.{0,40}(?:(?:to|as) (?:an? )?(?:int|integer|number)\b|with int\b)",
            r"\bint\(|strconv\.(?:Atoi|ParseInt)|\b(?:parseInt|Number|int\.Parse)\(|\.to_i\b",
        ),
        (r"wrap\w* (?:\S+ ){0,2}errors?\b", r"Errorf\(.*%w|errors\.Wrap"),
    )
]
_ADVISED_AGAINST = re.compile(
    r"(?i)\b(?:instead of|rather than|do not|don.t|never|avoid|without|no need|remove|en (?:vez|lugar) de)\b"
    r".*?(?:[,;:]|\.(?:\s|$)|$)"
)


@dataclass(frozen=True)
class FixHunk:
    """A few changed lines. Terms are looked for together, since a large change holds any word somewhere."""

    present: Terms
    added: Terms
    removed: Terms
    novel: Terms
    """Those that are new to the whole file."""
    named: Terms
    """Those of the file's name, where touching that file is a remedy in itself."""
    lines: tuple[list[str], list[str]] = ([], [])
    """The old and the new."""


@dataclass(frozen=True)
class _Fix:
    changes: list[FileChange]
    hunks: list[FixHunk]
    """Of everything but tests and documents."""


def close_failures(
    context: Context, project: Project, state: OpenProject, check: Check, *, has_findings: bool
) -> Episode | None:
    """Take the failures that a green run settled out of `state`, and save those fixed as an episode.

    None counts as fixed if the tests or checks were bent on the way.
    """
    workspace, current = context.workspace, state.checks[check.check]
    fixed, fixes = _take_fixed(context, project, current, check)
    if has_findings or _is_bent(context, check, fixed, fixes):
        fixed = {}
    episode_id, credited = new_id(), []
    for lesson_id, offer in list(current.offers.items()):
        failures = [fixed[key] for key in offer.failures if key in fixed]
        if followed := _followed_lesson(workspace, lesson_id, failures, fixes):
            credited.append(lesson_id)
            if not offer.credited:
                store, lesson = followed
                store.add_evidence(lesson, "credit", project.stack, episode_id)
            # One fix is one credit, though it turns the tests, the build and the linter green.
            for other in state.checks.values():
                other.offers.get(lesson_id, offer).credited = True
        if not current.failures.keys() & offer.failures:
            del current.offers[lesson_id]
    if not fixed:
        return None
    changed_files = {change.path for fix in fixes.values() for change in fix.changes}
    episode = Episode(
        id=episode_id,
        stack=project.stack,
        dir=project.dir,
        check=check.check,
        failures=[closed.failure for closed in fixed.values()][:_KEPT_FAILURES],
        runs_to_resolve=current.runs - min(closed.first_run for closed in fixed.values()) + 1,
        changed_files=sorted(changed_files)[:_KEPT_FILES],
        credited_lesson_ids=credited,
        resolved_at=now(),
    )
    save_episode(workspace, episode)
    return episode


def _take_fixed(
    context: Context, project: Project, current: OpenCheck, check: Check
) -> tuple[dict[str, OpenFailure], dict[str, _Fix]]:
    """Leave only open failures in `current`. Return the fixed ones, and the changes since each one's tree."""
    by_fate: dict[str, dict[str, OpenFailure]] = {"fixed": {}, "open": {}, "gone": {}}
    for key, failure in current.failures.items():
        by_fate[failure.fate(check, project)][key] = failure
    fixed, current.failures = by_fate["fixed"], by_fate["open"]
    after = take_snapshot(context) if fixed else ""
    trees = {failure.tree for failure in fixed.values()}
    return fixed, {before: _fix(context.workspace, before, after) for before in trees}


def _fix(workspace: Workspace, before: str, after: str) -> _Fix:
    changes = []
    # Someone has deleted the snapshots. The failure is over all the same, and nobody is credited.
    with suppress(HexaCoreError):
        changes = changes_between(workspace, before, after, abridge_if_unreadable)
    role = roles(workspace, [change.path for change in changes])
    code = [change for change in changes if role[change.path] not in ("test", "fixture", "docs")]
    hunks: list[FixHunk] = []
    for change in code[:_COMPARED_FILES]:
        hunks += hunks_of(change, is_settings=role[change.path] == "settings")
    return _Fix(changes, hunks)


def _is_bent(context: Context, check: Check, fixed: dict[str, OpenFailure], fixes: dict[str, _Fix]) -> bool:
    # Where a runner lists no tests, any failure may be one.
    has_mended_tests = check.runs_tests and (not check.outcomes or any(old.test for old in fixed.values()))
    return any(
        bends_checks(context, fix.changes, has_mended_tests=has_mended_tests) for fix in fixes.values()
    )


def _followed_lesson(
    workspace: Workspace, lesson_id: str, failures: list[OpenFailure], fixes: dict[str, _Fix]
) -> tuple[LessonStore, StoredLesson] | None:
    """Return an offered lesson and its store, if it still exists and the fix of `failures` followed it."""
    store = library() if lesson_id.startswith(LIBRARY_PREFIX) else LessonStore(workspace)
    lesson = store.read().lessons.get(lesson_id.removeprefix(store.prefix)) if store and failures else None
    if not store or not lesson:
        return None
    messages = "\n".join(f"{closed.failure.test_name} {closed.failure.error_message}" for closed in failures)
    trees = {closed.tree for closed in failures}
    is_followed = any(resembles(lesson.text, fixes[tree].hunks, messages) for tree in trees)
    return (store, lesson) if is_followed else None


def hunks_of(change: FileChange, *, is_settings: bool) -> Iterator[FixHunk]:
    """Cut a file's change into small, overlapping hunks."""
    path, name, none = _terms(change.path), _terms(change.path.rpartition("/")[2]), Terms()
    before, named = _lines(change.before), name if is_settings else none
    if change.before is None:
        yield FixHunk(path, name, none, name, named)
    elif change.after is None:
        yield FixHunk(path, none, name, none, named)
    known = _terms("\n".join(before))
    for removed, added in _replacements(before, _lines(change.after)):
        for start in range(0, max(len(removed), len(added)), _WINDOW_LINES // 2):
            lines = removed[start : start + _WINDOW_LINES], added[start : start + _WINDOW_LINES]
            old, new = (_terms("\n".join(side)) for side in lines)
            yield FixHunk(old | new | path, new - old, old - new, new - known, named, lines)


def resembles(text: LessonText, hunks: Sequence[FixHunk], failures: str) -> bool:
    """Return whether a fix does what a lesson says. `failures` is the text of what it fixed."""
    if len(hunks) <= _SMALL_FIX and _applies_a_remedy(text.solution[:_MAX_ADVICE_CHARS], hunks):
        return True
    return any(map(_Advice(text, failures).is_followed_by, hunks))


def _applies_a_remedy(solution: str, hunks: Sequence[FixHunk]) -> bool:
    """Return whether the new lines have more than the old of an everyday remedy that is advised."""
    clauses = re.split(r"[.;] ", _ADVISED_AGAINST.sub(". ", " ".join(solution.replace("`", "").split())))
    old, new = ("\n".join(line for hunk in hunks for line in hunk.lines[side]) for side in (0, 1))
    return any(
        any(map(said.search, clauses)) and len(written.findall(new)) > len(written.findall(old))
        for said, written in _REMEDIES
    )


class _Advice:
    """A lesson's solution and example, as the terms to look for in a fix."""

    def __init__(self, text: LessonText, failures: str) -> None:
        solution, example = text.solution[:_MAX_ADVICE_CHARS], text.example[:_MAX_ADVICE_CHARS]
        fenced = [line for block in _FENCED.findall(solution) for line in _lines(block.encode())]
        snippets = list(map(_terms, [*_CODE.findall(solution), *fenced, *_OPERATOR.findall(solution)]))
        self.code = Terms().union(*snippets)
        shown = [*snippets, *map(_terms, _lines(example.encode()))]
        self.snippets = [snippet for snippet in shown if len(snippet) > 1]
        # Words that describe the trouble are near any fix of it, so they say less about which fix it was.
        self.symptoms = _terms(f"{failures}\n{text.problem if text.problem != text.solution else ''}")
        self.weights = {
            term: (2 if term in self.code else 1) * (0.5 if term in self.symptoms else 1)
            for term in _terms(solution) - _IN_ANY_ADVICE | self.code
        }
        self.needed = min(_ENOUGH, _ENOUGH_SHARE * sum(self.weights.values())) - 1e-9
        self.asks_to_remove = bool(_ASKS_TO_REMOVE.search(solution))
        self.uses = _uses(f"{solution}\n{example}")

    def is_followed_by(self, hunk: FixHunk) -> bool:
        if not self.weights.keys() & hunk.present:
            return False
        hunk = _without_rivals(hunk, self.uses)
        brought = hunk.added | hunk.removed if self.asks_to_remove else hunk.added
        if any(self._has_snippet(hunk, snippet, brought) for snippet in self.snippets):
            return True
        found = self.weights.keys() & hunk.present
        moved = found & (brought | hunk.named)
        score = sum(
            self.weights[term] * (_NOVEL if term in hunk.novel else _ADDED if term in moved else _CARRIED)
            for term in found
        )
        return score >= self.needed and self._is_distinctive(hunk, found, moved)

    def _has_snippet(self, hunk: FixHunk, snippet: Terms, brought: Terms) -> bool:
        """Return whether the fix brought this code, allowing for another project's names for things."""
        if snippet <= hunk.present:
            return bool(snippet & brought - self.symptoms)
        alike = snippet & brought
        return len(alike) >= max(2, len(snippet) / 2) and bool(alike & hunk.novel - self.symptoms)

    def _is_distinctive(self, hunk: FixHunk, found: set[str], moved: set[str]) -> bool:
        """Return whether the terms found point to this lesson, and not to any fix of the same trouble."""
        is_telling = any(
            self.weights[term] >= 1 and (term not in self.symptoms or term in hunk.novel) for term in moved
        )
        # A fix may only rearrange the very things that the lesson names.
        is_all_there = len(found) > max(1, len(self.weights) / 2) and self.code <= found
        return is_telling or is_all_there or bool(self.asks_to_remove and found & hunk.removed)


def _uses(code: str) -> dict[str, set[str]]:
    """Return each lead-in of the code, with the words that follow it."""
    uses: dict[str, set[str]] = {}
    for match in _LEAD_IN.finditer(code):
        lead, meant = filter(None, match.groups())
        uses.setdefault(lead.lower(), set()).update(terms(meant)[:1] or [meant])
    return uses


def _without_rivals(hunk: FixHunk, advised: dict[str, set[str]]) -> FixHunk:
    """Drop lead-ins that lead elsewhere than advised: `math.Floor` is not half of `math.Round`."""
    used = _uses("\n".join(hunk.lines[1])) if advised else {}
    rivals = _terms(" ".join(lead for lead in used.keys() & advised if used[lead].isdisjoint(advised[lead])))
    return replace(hunk, present=hunk.present - rivals, added=hunk.added - rivals, novel=hunk.novel - rivals)


def _terms(text: str) -> Terms:
    words = (term for term in terms(text) if len(term) > 1 and term not in _IN_ANY_CODE)
    return frozenset([*words, *_OPERATOR.findall(text)])


def _lines(content: bytes | None) -> list[str]:
    """Return the lines without indentation, blanks, comments and inline tests, which fix nothing."""
    if not content or len(content) > _MAX_FILE_BYTES or b"\0" in content:
        return []
    lines = _INLINE_TESTS.sub("", content.decode("utf-8-sig", errors="replace")).splitlines()
    return [" ".join(line[:500].split()) for line in lines if line.strip() and not _COMMENT.match(line)]


def _replacements(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the removed and the added lines of each group of nearby edits."""
    if max(len(old), len(new)) > _MAX_COMPARED_LINES:  # Where difflib could take minutes.
        before, after = set(old), set(new)
        yield [line for line in old if line not in after], [line for line in new if line not in before]
        return
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(2):
        removed, added = [], []
        for tag, old_start, old_end, new_start, new_end in group:
            if tag != "equal":
                removed += old[old_start:old_end]
                added += new[new_start:new_end]
        yield removed, added
