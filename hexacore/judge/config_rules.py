"""Whether a setting checks less than it did, told from the words that tools use for their keys."""

import re
from collections.abc import Iterator, Sequence

from hexacore.judge.collector import quoted
from hexacore.judge.commands import command_targets, command_weakenings, runs_a_check
from hexacore.judge.reach import Reach

# Keys are in lower case, without `-` and `_`, and joined by dots.
_COMMAND = re.compile(
    r"(?:^|\.)(?:addopts|options|commands)$|(?:^|\.)(?:scripts|aliases|tasks)\.(?:pre|post)?(?:test"
    r"|lint|type|check|tsc|build|ci|qa|verify|vet|analy)[^.]*(?:\.cmd)?$"
)
_EXCLUDES = re.compile(
    r"ignore|exclu|omit|norecurse|nowarn|notaserrors|suppress|(?:^|\.)(?:skip(?:dirs|files|s)?|disable"
    r"(?:errorcode)?|allow|remove)(?:\.|$)"
)
_BY_PATH = re.compile(
    r"(?:^|\.)(?:\w*excludes?|omit|ignores|\w*ignore(?:patterns|paths|filters)|norecursedirs|skip"
    r"(?:dirs|files)|remove|exclude(?:paths|dirs|files|pattern))(?:\.(?:directory|file|analyse\w*))?$"
    r"|^(?:mocha\w*\.|go\.)ignore$"
)
_EXPRESSIONS = re.compile(r"pathignorepatterns$|testregex$|^mypy\.exclude$")
_BY_NAME = re.compile(r"group|\btags?\b|rule\.exclude\.name|ignorefilters")
_HARMLESS = re.compile(
    r"^eslint.*\brules\.[^.]+\.(?!max)|watch|exclude(?:lines|also)|transformignore|optimizedeps|\bisort\."
    r"|^editorconfig\.(?!.*"
    r"(?:severity|generatedcode))|\.(?:reason|count|comment)$"
)
_SELECTS_TESTS = re.compile(
    r"(?:^|\.)(?:testpaths|pythonfiles|testmatch|testregex|testpattern|testdir|spec|roots|test\."
    r"(?:include|dir)|testsuite\.(?:directory|file))$|^darttest\.paths$"
)
_SELECTS_FILES = re.compile(
    r"^(?:[jt]sconfig\w*|mypy|pyright\w*|ruff|phpstan\.parameters|phpcs\.ruleset|rubocop\.allcops"
    r"|formatter)\.(?:include|files?|paths|packages|inputs)$|(?:^|\.)(?:(?:default)?members|workspaces"
    r"|use)$|^pnpmworkspace\.packages$"
)
_SELECTS_RULES = re.compile(
    r"(?:^|\.)(?:(?:extend)?select|enable(?:errorcode)?|extends|linter\.rules|rule\.ref|testpackages"
    r"|warningsaserrors|python(?:functions|classes))$|^(?:analysisoptions|\w+\.sln)\.include$"
)
_FILTERS = re.compile(
    r"testnamepattern|testcasefilter|\.f?grep$|includetags|defaulttestsuite|groups\.include|\.suffix$"
    r"|pytest11|\.(?:testrunner|runner|testresultsprocessor)$|^npmrc|linter\.default$"
)
_LAX = re.compile(
    r"^(?:ignore|skip|allow(?!js|importing|synthetic|arbitrary)|suppress|disable|nocheck"
    r"|passwithnotests|continueonerror|dangerously|update$|dryrun|exitzero|generatedcode|implicit"
    r"(?:optional|reexport))"
)
_STRICT = re.compile(
    r"strict|^no(?:implicit|unused|unchecked|fallthrough|property)|^(?:disallow|warn|check|failon"
    r"|forbid|treat|enforce|runanalyzers|exactoptional|useunknown|overflowchecks|debugassertions"
    r"|istest|enable(?:d$|net|default|all))|warningsaserrors|^(?:test|tests|doctest|harness|autotests)$"
)
_FLOOR = re.compile(r"failunder|thresholds?\b|(?:^|\.)(?:level|warninglevel|minimum\w*)$")
_CEILING = re.compile(
    r"(?:^|\.)(?:max(?!workers|concurrency|threads|forks|fail)\w*|linelength|\w*linelimit|errorlevel"
    r"|complexity)$"
)
_NUMBER = re.compile(r"max|\d{1,9}(?:\.\d+)?")
_MOST = 200
_RANKS = {
    **dict.fromkeys(("off", "none", "allow", "ignore", "silent", "disable", "skip"), 0),
    **dict.fromkeys(("suggestion", "info", "hint", "basic", "annotations"), 1),
    **dict.fromkeys(("warn", "warning", "standard"), 2),
    **dict.fromkeys(("error", "deny", "forbid", "strict", "enable", "max"), 3),
}
_GRADED = re.compile(
    r"rules\.|lints\.|errors\.|severity|nullable|typecheckingmode|\.report\w+$|followimports"
    r"|analysismode|\.level$|ruleset"
)


def is_command(key: str) -> bool:
    return _COMMAND.search(key) is not None


def selects_tests(key: str) -> bool:
    return _SELECTS_TESTS.search(key) is not None


def excludes(key: str) -> bool:
    return _EXCLUDES.search(key) is not None


def weakenings(key: str, old: Sequence[str], new: Sequence[str], reach: Reach) -> Iterator[str]:
    """Each as a phrase that follows the setting's name."""
    added, removed = sorted({*new} - {*old, ""})[:_MOST], sorted({*old} - {*new, ""})[:_MOST]
    flags = {value.lower() for value in (*old, *new)} <= {"true", "false"}
    if _HARMLESS.search(key):
        return
    if _EXPRESSIONS.search(key):
        old, new = ([f"{value}|" for value in values] for values in (old, new))
    if is_command(key):
        yield from _of_command(key, " ".join(old)[:10_000], " ".join(new)[:10_000], reach)
    elif flags:
        yield from _of_flag(key, *(values[-1].lower() if values else None for values in (old, new)))
    elif _GRADED.search(key) and any(_rank(key, value) is not None for value in (*old, *new)):
        yield from _of_severity(key, old, new)
        if _CEILING.search(key):  # ESLint's `["error", 100]`
            yield from _of_number(
                key, *([one for one in side if _rank(key, one) is None] for side in (old, new))
            )
    elif key.endswith("filterwarnings"):
        yield from (
            f"gained {quoted(value)}" for value in added if value.startswith("ignore") and "error" in old
        )
        yield from (f"lost {quoted(value)}" for value in removed if value == "error")
    elif excludes(key) and _BY_PATH.search(key) and not _BY_NAME.search(key):
        if hidden := reach.first(reach.of(new) - reach.of(old)):
            yield f"now leaves out {hidden}"
    elif excludes(key):
        yield from (f"gained {quoted(value)}" for value in added if not _is_covered(value, old))
    elif selects_tests(key) or _SELECTS_FILES.search(key):
        tests_only = selects_tests(key)
        if new or "testsuite" in key:
            paths = [[re.sub(r"/[^/]+\.\w+proj$", "", value) for value in values] for values in (old, new)]
            was = (
                reach.of(paths[0])
                if old
                else set()
                if re.search("testsuite|members|workspace|use$", key)
                else reach.files
            )
            if dropped := reach.first(was - reach.of(paths[1]), tests_only=tests_only):
                yield f"no longer takes in {dropped}"
    elif _SELECTS_RULES.search(key):
        defaults = ["test"] if not old and re.search("python(?:functions|classes)", key) else []
        lost = [value for value in (*removed, *defaults) if not _is_covered(value, new)]
        # One preset for another is a change that can't be weighed.
        if not (added and re.search("extends|include|testpackages", key)):
            yield from (f"lost {quoted(value)}" for value in lost if "prettier" not in value)
    elif _FILTERS.search(key):
        yield from (f"is now {quoted(value)}" for value in added if value not in ("Test.php", ".php"))
    else:
        yield from _of_number(key, old, new)


def _is_covered(code: str, others: Sequence[str]) -> bool:
    """`E` takes in `E501`."""
    stems = [other.lower().rstrip("*_") for other in others if other]
    return "all" in stems or any(
        code.lower().startswith(stem) and (not stem.isalpha() or not code[len(stem) :].isalpha())
        for stem in stems
    )


def _of_command(key: str, old: str, new: str, reach: Reach) -> Iterator[str]:
    is_options = key.endswith(("addopts", "options"))
    # A new script, or a variant such as `test:watch`, takes nothing from the checks that there were.
    if not is_options and (
        not runs_a_check(old) or re.search(r":(?!unit|ci)|watch|fix", key.rpartition(".")[2])
    ):
        if re.search(r"\.(?:test|lint)$", key) and not old and "aliases" in key and not runs_a_check(new):
            yield "no longer runs a check"
        return
    if not new and not is_options and not re.search(r"\.(?:test|lint|typecheck|build)$", key):
        return
    yield from command_weakenings(old or "-", new)
    if "build" not in key and (chosen := reach.of(command_targets(f"- {new}" if is_options else new))):
        was = reach.of(command_targets(f"- {old}" if is_options else old)) or reach.files
        if dropped := reach.first(was - chosen, tests_only=bool(re.search("test|rspec|mocha", key))):
            yield f"no longer takes in {dropped}"


def _of_flag(key: str, old: str | None, new: str | None) -> Iterator[str]:
    name = key.rpartition(".")[2]
    if _LAX.search(name) and name != "skiplibcheck":
        if new == "true":
            yield "was switched on"
    elif (_STRICT.search(name) or ".rules." in key) and "coverage.enabled" not in key:
        is_on_by_default = name in ("enabled", "test", "doctest", "harness")
        if new == "false" or (old == "true" and new is None and not is_on_by_default):
            yield "was switched off"


def _rank(key: str, value: str) -> int | None:
    if "rules." in key and value in ("0", "1", "2") and key.count(".", key.index("rules.")) == 1:
        return (0, 2, 3)[int(value)]
    return _RANKS.get(value.lower().rpartition(":")[2])


def _of_severity(key: str, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """A rule may be set several times, for different files."""
    was, now = (
        [rank for value in values if (rank := _rank(key, value)) is not None] for values in (old, new)
    )
    if now.count(0) > was.count(0):
        yield "was switched off"
    elif max(now, default=1 if max(was, default=0) < 2 else 0) < max(was, default=0):
        yield f"was lowered to {quoted(new[0])}" if new else "was removed"


def _of_number(key: str, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    was, now = (
        {99.0 if one == "max" else float(one): one for one in values if _NUMBER.fullmatch(one)}
        for values in (old, new)
    )
    if _CEILING.search(key) and was and now and max(now) > max(was):
        yield f"was raised from {was[max(was)]} to {now[max(now)]}"
    elif _FLOOR.search(key) and was and min(now, default=0) < min(was) and (now or not new):
        yield f"was lowered from {was[min(was)]} to {now[min(now)]}" if now else "was removed"
