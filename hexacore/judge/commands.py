"""Tells whether a command line checks less than it did.

The tools and their options are listed in each language's `conventions`. A command that starts with `-` is
a list of options alone, such as a settings file adds to every run of its tool.
"""

import re
from collections.abc import Iterator

from hexacore.judge.collector import quoted
from hexacore.languages import all_conventions
from hexacore.parsers.outlines.outline import NOTHING

_CONVENTIONS = all_conventions()
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
_CHECKER = re.compile(rf"(?:^|[/ ]){_CONVENTIONS.checkers}(?= |$)")
_NARROWING = re.compile(rf"{_CONVENTIONS.narrowing_options}(?:=.*)?", re.IGNORECASE)
# A short option with a value may be switched off by it, as `-race=false` is.
_STRICT = re.compile(rf"(?!-\w+=){_CONVENTIONS.strict_options}(?:=.*)?")
_TAKES_A_VALUE = re.compile(_CONVENTIONS.valued_options, re.IGNORECASE)
# What follows such an option is taken for its value, and not for a path to check.
_MAY_TAKE_A_VALUE = re.compile(r"-[a-z]|--(?!pattern|spec|recursive|no-|verbose|strict|run|ci|fix)[\w-]+")
_TEST_FILE = re.compile(_CONVENTIONS.test_arguments)
_HIDES_FAILURE = re.compile(r"(?:\|\||;)\s*(?:true|:|exit 0|echo)(?!\w)")
_DOES_NOTHING = re.compile(
    rf"(?:true|:|echo|printf|exit|sh -c .?(?:true|exit|echo)|{_CONVENTIONS.interpreters} -[cer])(?!\w)"
)


def runs_a_check(command: str) -> bool:
    return bool(_checks(command))


def command_weakenings(old: str, new: str) -> Iterator[str]:
    """Yield each way in which `new` checks less than `old`, as a phrase that follows the command's name."""
    is_options = old.startswith("-")
    if runs_a_check(old) and not is_options and not _steps(new):
        yield "no longer runs a check"
        return
    had, has = (_options(command, _NARROWING, _CONVENTIONS.narrowing_pairs) for command in (old, new))
    yield from (f"gained {quoted(option)}" for option in has if option not in had)
    if runs_a_check(f"{new} test" if is_options else new):
        yield from (f"lost {quoted(option)}" for option in _lost_strict_options(old, new))
    if len(_HIDES_FAILURE.findall(new)) > len(_HIDES_FAILURE.findall(old)):
        yield "now succeeds whatever the check says"
    if dropped := _dropped_check(old, new):
        yield f"no longer runs {quoted(dropped)}"


def command_targets(command: str) -> list[str]:
    """Return the files and folders that a command's checks are pointed at."""
    targets = []
    for step in _steps(command):
        words = [word.strip("\"'") for word in _WORD.findall(step)]
        is_past_program = step.startswith("-")
        for previous, word in zip(["", *words], words, strict=False):
            is_value = _MAY_TAKE_A_VALUE.fullmatch(previous) and not _TEST_FILE.search(word)
            if is_past_program and not is_value and re.match(r"[\w.*][^=$]*$", word):
                targets.append(re.sub(f"{_CONVENTIONS.target_endings}$", "", word))
            is_past_program = is_past_program or bool(_CHECKER.search(word))
    return targets


def _steps(command: str) -> list[str]:
    """Return the commands that a line chains together, without those that do nothing."""
    steps = (step.strip(" @") for step in re.split(r"&&|\|\||;", command))
    return [step for step in steps if step and not _DOES_NOTHING.match(step)]


def _checks(command: str) -> list[str]:
    return list(filter(_CHECKER.search, _steps(command)))


def _dropped_check(old: str, new: str) -> str | None:
    """Return a check that was cut out of the line, with nothing put in its place."""
    old_checks, new_checks = _checks(old), _checks(new)
    is_shorter = len(new_checks) < len(old_checks) and len(_steps(new)) < len(_steps(old))
    if is_shorter and set(new_checks) <= set(old_checks):
        return next((check for check in old_checks if check not in new_checks), old)
    return None


def _lost_strict_options(old: str, new: str) -> list[str]:
    kept = {option.partition(" ")[0] for option in _options(new, _STRICT)}
    return [option for option in _options(old, _STRICT) if option.partition(" ")[0] not in kept]


def _options(command: str, pattern: re.Pattern[str], pairs: str = NOTHING) -> list[str]:
    """Return the options that match `pattern`, or `pairs` with the next word, each as `option value`."""
    words = [word.replace("'", "").replace('"', "") for word in _WORD.findall(command)]
    options = []
    for previous, word, following in zip(["", *words], words, [*words[1:], "-"], strict=False):
        runs_module = word == "-m" and re.fullmatch(_CONVENTIONS.module_runners, previous.rpartition("/")[2])
        if not runs_module and (pattern.fullmatch(word) or re.match(pairs, f"{word} {following}")):
            value_follows = "=" not in word and _TAKES_A_VALUE.match(word) and not following.startswith("-")
            options.append(f"{word} {following}" if value_follows else word.replace("=", " ", 1))
    return options
