"""From a green run to an episode, and credit for the lessons that the fix followed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from hexacore.judge import roles
from hexacore.memory.learning.open_failures import OpenFailure, OpenProject
from hexacore.memory.lessons.episodes import save_episode
from hexacore.memory.lessons.identity import Card
from hexacore.memory.lessons.index import open_index
from hexacore.memory.lessons.store import LIBRARY_PREFIX, LessonStore, stores
from hexacore.memory.lessons.text import LessonText, parse_lesson
from hexacore.memory.words import terms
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

_IN_ANY_CODE = frozenset(
    terms(
        """function func fn def return if else elif end var let const self true false public private static
        pub class package int string str err go py js ts tsx jsx rs rb php cs dart ex exs json yaml yml toml
        src lib app internal"""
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
_INLINE_TESTS = re.compile(
    r"(?ms)^([ \t]*)(?:#\[(?:cfg\(test\)|(?:\w+::)?test)\]\s*+[^;{]{0,300}"
    r"|if \(import\.meta\.vitest\) )\{\s*?\n.*?(?:^\1\}|\Z)"
)
_WINDOW_LINES = 12
_SMALL_FIX = 6  # In hunks. A larger change has a nil check somewhere, whatever it was that mended the test.
_MAX_FILE_BYTES, _MAX_COMPARED_LINES, _MAX_ADVICE_CHARS = 1_000_000, 2_000, 4_000
# How much of its weight a term brings if it is new to the file, new to its lines, or only in them.
_NOVEL, _ADDED, _CARRIED = 1.0, 0.6, 0.4
_ENOUGH_SHARE, _ENOUGH = 0.3, 3.0


@dataclass(frozen=True)
class FixHunk:
    """A few changed lines. Terms are looked for together, since a large change holds any word somewhere."""

    present: Terms
    added: Terms
    removed: Terms
    novel: Terms
    named: Terms
    """Those of the file's name, where touching that file is a remedy in itself."""
    lines: tuple[list[str], list[str]] = ([], [])
    """The old and the new."""


def hunks_of(change: FileChange, *, is_settings: bool) -> Iterator[FixHunk]:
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
    solution = text.solution[:_MAX_ADVICE_CHARS]
    if len(hunks) <= _SMALL_FIX and (advised := remedies_advised(solution)):
        old, new = ([line for hunk in hunks for line in hunk.lines[side]] for side in (0, 1))
        if advised & remedies_applied(old, new):
            return True
    fenced = [line for block in _FENCED.findall(solution) for line in _lines(block.encode())]
    snippets = [_terms(one) for one in (*_CODE.findall(solution), *fenced, *_OPERATOR.findall(solution))]
    code = Terms().union(*snippets)
    # Words that describe the trouble are near any fix of it, so they say less about which fix it was.
    symptoms = _terms(f"{failures}\n{text.problem if text.problem != text.solution else ''}")
    weights = {
        one: (2 if one in code else 1) * (0.5 if one in symptoms else 1)
        for one in _terms(solution) - _IN_ANY_ADVICE | code
    }
    needed = min(_ENOUGH, _ENOUGH_SHARE * sum(weights.values())) - 1e-9
    example = map(_terms, _lines(text.example[:_MAX_ADVICE_CHARS].encode()))
    shown = [one for one in (*snippets, *example) if len(one) > 1]
    removes = bool(_ASKS_TO_REMOVE.search(solution))
    advised_uses = _uses(f"{solution}\n{text.example[:_MAX_ADVICE_CHARS]}")
    for hunk in (_without_rivals(one, advised_uses) for one in hunks if weights.keys() & one.present):
        found = weights.keys() & hunk.present
        brought = hunk.added | hunk.removed if removes else hunk.added
        if any(_follows(one, hunk, brought, symptoms) for one in shown):
            return True
        moved = found & (brought | hunk.named)
        score = sum(
            weights[one] * (_NOVEL if one in hunk.novel else _ADDED if one in moved else _CARRIED)
            for one in found
        )
        is_telling = any(weights[one] >= 1 and (one not in symptoms or one in hunk.novel) for one in moved)
        # A fix may only rearrange the very things that the lesson names.
        is_all_there = len(found) > max(1, len(weights) / 2) and code <= found
        if found and score >= needed and (is_telling or is_all_there or (removes and found & hunk.removed)):
            return True
    return False


def _uses(code: str) -> dict[str, set[str]]:
    """Each lead-in, with what follows it."""
    uses: dict[str, set[str]] = {}
    for match in _LEAD_IN.finditer(code):
        lead, meant = filter(None, match.groups())
        uses.setdefault(lead.lower(), set()).update(terms(meant)[:1] or [meant])
    return uses


def _without_rivals(hunk: FixHunk, advised: dict[str, set[str]]) -> FixHunk:
    """`math.Floor` is not half of `math.Round`, nor `make([]int, 0)` half of `make(map[K]V)`."""
    used = _uses("\n".join(hunk.lines[1])) if advised else {}
    rivals = _terms(" ".join(one for one in used.keys() & advised if used[one].isdisjoint(advised[one])))
    return replace(hunk, present=hunk.present - rivals, added=hunk.added - rivals, novel=hunk.novel - rivals)


def _follows(snippet: Terms, hunk: FixHunk, brought: Terms, symptoms: Terms) -> bool:
    """The lesson's code is there, and the fix brought it. Another project has other names for its things."""
    if snippet <= hunk.present:
        return bool(snippet & brought - symptoms)
    alike = snippet & brought
    return len(alike) >= max(2, len(snippet) / 2) and bool(alike & hunk.novel - symptoms)


def _terms(text: str) -> Terms:
    words = (one for one in terms(text) if len(one) > 1 and one not in _IN_ANY_CODE)
    return frozenset([*words, *_OPERATOR.findall(text)])


def _lines(content: bytes | None) -> list[str]:
    """Without indentation, blank lines, comments and inline tests, which fix nothing."""
    if not content or len(content) > _MAX_FILE_BYTES or b"\0" in content:
        return []
    lines = _INLINE_TESTS.sub("", content.decode("utf-8-sig", errors="replace")).splitlines()
    return [" ".join(line[:500].split()) for line in lines if line.strip() and not _COMMENT.match(line)]


def _replacements(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    if max(len(old), len(new)) > _MAX_COMPARED_LINES:  # Where difflib could take minutes.
        before, after = set(old), set(new)
        yield [line for line in old if line not in after], [line for line in new if line not in before]
        return
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(2):
        edits = [one for one in group if one[0] != "equal"]
        yield (
            [line for _, start, end, _, _ in edits for line in old[start:end]],
            [line for _, _, _, start, end in edits for line in new[start:end]],
        )


_CHECK = r"(?:check|guard|test|handl|ensur|sure|verif|return|skip|comprue|comprob|valida)"
_NULL = r"(?:nil|null|none|undefined)"
_IF = r"\b(?:if|unless|elif)\b"
# What a solution says, and the code that does it in any language. Only words that leave no doubt.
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


def remedies_advised(solution: str) -> set[int]:
    advice = _ADVISED_AGAINST.sub(". ", " ".join(solution.replace("`", "").split()))
    clauses = re.split(r"[.;] ", advice)
    return {number for number, (said, _) in enumerate(_REMEDIES) if any(map(said.search, clauses))}


def remedies_applied(removed: list[str], added: list[str]) -> set[int]:
    """Those that the new lines have more of than the old."""
    old, new = "\n".join(removed), "\n".join(added)
    return {
        number
        for number, (_, written) in enumerate(_REMEDIES)
        if len(written.findall(new)) > len(written.findall(old))
    }


_KEPT_FAILURES, _KEPT_FILES, _COMPARED_FILES = 20, 100, 300


@dataclass(frozen=True)
class _Fix:
    files: list[str]
    deleted_tests: set[str]
    hunks: list[FixHunk]
    """Of everything but tests and documents."""


def close(context: Context, project: Project, state: OpenProject, check: Check) -> Episode | None:
    """Take the failures that this run settled out of `state`."""
    workspace, current = context.workspace, state.checks[check.check]
    fates = {key: one.fate(check, project) for key, one in current.failures.items()}
    fixed = {key: one for key, one in current.failures.items() if fates[key] == "fixed"}
    current.failures = {key: one for key, one in current.failures.items() if fates[key] == "open"}
    tree = take_snapshot(context) if fixed else ""
    fixes = {before: _fix(workspace, before, tree) for before in {one.tree for one in fixed.values()}}
    fixed = {key: one for key, one in fixed.items() if not _was_deleted(one, fixes[one.tree])}
    episode_id, credited = new_id(), []
    for lesson_id, offer in list(current.offers.items()):
        failures = [fixed[key] for key in offer.failures if key in fixed]
        found = _find(workspace, lesson_id) if failures else None
        if found and _was_followed(found[1], failures, fixes):
            store, card = found
            credited.append(store.prefix + card.id)
            if not offer.credited:
                store.note(card, "credit", project.stack, episode_id)
            # One fix is one credit, though it turns the tests, the build and the linter green.
            for other in state.checks.values():
                other.offers.get(lesson_id, offer).credited = True
        if not current.failures.keys() & offer.failures:
            del current.offers[lesson_id]
    if not fixed:
        return None
    episode = Episode(
        id=episode_id,
        stack=project.stack,
        dir=project.dir,
        check=check.check,
        failures=[one.failure for one in fixed.values()][:_KEPT_FAILURES],
        runs_to_resolve=current.runs - min(one.first_run for one in fixed.values()) + 1,
        changed_files=sorted({file for one in fixed.values() for file in fixes[one.tree].files})[
            :_KEPT_FILES
        ],
        credited_lesson_ids=credited,
        resolved_at=now(),
    )
    save_episode(workspace, episode)
    return episode


def _fix(workspace: Workspace, before: str, after: str) -> _Fix:
    changes = []
    # Someone has deleted the snapshots. The failure is over all the same, and nobody is credited.
    with suppress(HexaCoreError):
        changes = changes_between(workspace, before, after, abridge_if_unreadable)
    role = roles(workspace, [change.path for change in changes])
    code = [one for one in changes if role[one.path] not in ("test", "fixture", "docs")]
    return _Fix(
        [one.path for one in changes],
        {one.path for one in changes if one.after is None and role[one.path] == "test"},
        [
            hunk
            for one in code[:_COMPARED_FILES]
            for hunk in hunks_of(one, is_settings=role[one.path] == "settings")
        ],
    )


def _was_deleted(one: OpenFailure, fix: _Fix) -> bool:
    """A test file that did not even load has no outcome to miss."""
    return not one.test and bool({one.failure.file, one.failure.test_name} & fix.deleted_tests)


def _was_followed(card: Card, failures: list[OpenFailure], fixes: dict[str, _Fix]) -> bool:
    text = parse_lesson(card.file, card.body)
    said = "\n".join(f"{one.failure.test_name} {one.failure.error_message}" for one in failures)
    return any(resembles(text, fixes[tree].hunks, said) for tree in {one.tree for one in failures})


def _find(workspace: Workspace, lesson_id: str) -> tuple[LessonStore, Card] | None:
    """None if it has been deleted or rolled back since it was offered."""
    for store in stores(workspace):
        if store.is_library == lesson_id.startswith(LIBRARY_PREFIX):
            with open_index(store) as index:
                card = index.card(lesson_id.removeprefix(store.prefix)) if index else None
                return (store, card) if card else None
    return None
