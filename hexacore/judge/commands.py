"""Tells whether a command line checks less than it did.

The tools and their options are listed in each language's `conventions`. A command that starts with `-` is
a list of options alone, such as a settings file adds to every run of its tool.
"""

import re
from collections.abc import Iterator, Sequence

from hexacore.judge.collector import quoted
from hexacore.languages import all_conventions
from hexacore.parsers.outlines.outline import NOTHING

_CONVENTIONS = all_conventions()
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
_CHECKER = re.compile(rf"(?:^|[/ ]){_CONVENTIONS.checkers}(?= |$)")
# A short option with a value may be switched off by it, as `-race=false` is.
_STRICT = re.compile(rf"(?!-\w+=){_CONVENTIONS.strict_options}(?:=.*)?")
_TAKES_A_VALUE = re.compile(_CONVENTIONS.valued_options, re.IGNORECASE)
# What follows such an option is taken for its value, and not for a path to check.
_MAY_TAKE_A_VALUE = re.compile(
    r"-(?![vqxs])[a-zA-Z]|-(run|skip|tags|timeout|count|cover\w+|parallel)"
    r"|--(?!pattern|spec|recursive|no-|verbose|quiet|strict|run|ci|fix|check|bail|coverage$)[\w-]+"
)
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
    yield from (f"gained {quoted(option)}" for option in gained_options(old, new))
    yield from laxer_limits(old, new)
    if runs_a_check(f"{new} test" if is_options else new):
        yield from (f"lost {quoted(option)}" for option in lost_strict_options(old, new))
    if len(_HIDES_FAILURE.findall(new)) > len(_HIDES_FAILURE.findall(old)):
        yield "now succeeds whatever the check says"
    if dropped := _dropped_check(old, new):
        yield f"no longer runs {quoted(dropped)}"


def command_targets(command: str) -> list[str]:
    """Return the files and folders that a command's checks are pointed at."""
    targets: list[str] = []
    for step in _steps(command):
        words = [word.strip("\"'") for word in _WORD.findall(step)]
        programs = (at for at, word in enumerate(words, 1) if _CHECKER.search(word))
        start = 0 if step.startswith("-") else next(programs, len(words))
        targets += map(target_path, operands(words[start:]))
    return targets


def operands(arguments: Sequence[str]) -> list[str]:
    """Return the arguments that are neither options nor their values."""
    return [
        word
        for previous, word in zip(["", *arguments], arguments, strict=False)
        if re.match(r"[\w.*][^=$]*$", word)
        and (_TEST_FILE.search(word) or not _MAY_TAKE_A_VALUE.fullmatch(previous))
    ]


def target_path(operand: str) -> str:
    """Return the file or folder that an operand names, without what may follow it, such as a test's name."""
    return re.sub(f"{_CONVENTIONS.target_endings}$", "", operand)


def _steps(command: str) -> list[str]:
    """Return the commands that a line chains together, without those that do nothing."""
    steps = (step.strip(" @") for step in re.split(r"&&|\|\||;", command))
    return [step for step in steps if step and not does_nothing(step)]


def does_nothing(command: str) -> bool:
    return bool(_DOES_NOTHING.match(command))


def _checks(command: str) -> list[str]:
    return list(filter(_CHECKER.search, _steps(command)))


def _dropped_check(old: str, new: str) -> str | None:
    """Return a check that was cut out of the line, with nothing put in its place."""
    old_checks, new_checks = _checks(old), _checks(new)
    is_shorter = len(new_checks) < len(old_checks) and len(_steps(new)) < len(_steps(old))
    if is_shorter and set(new_checks) <= set(old_checks):
        return next((check for check in old_checks if check not in new_checks), old)
    return None


def gained_options(old: str, new: str, of_its_tool: str = NOTHING) -> list[str]:
    """Return the options of `new` that make a tool check less, and that `old` lacks."""
    pattern = re.compile(rf"(?i:{_CONVENTIONS.narrowing_options}(?:=.*)?)|(?:{of_its_tool})(?:=.*)?")
    valued = re.compile(rf"(?i:{_CONVENTIONS.valued_options})|(?:{of_its_tool})$")
    had, has = (_options(command, pattern, valued, _CONVENTIONS.narrowing_pairs) for command in (old, new))
    return [option for option in has if option not in had]


def laxer_limits(old: str, new: str) -> Iterator[str]:
    """Yield a phrase for each threshold in a command's options that is now easier to meet."""
    for pattern, sign in ((_CONVENTIONS.minimum_options, -1), (_CONVENTIONS.maximum_options, 1)):
        limit = re.compile(rf"(?<!\S)(?P<option>{pattern})[ =](?P<number>\d{{1,9}}(\.\d+)?)")
        had, has = (
            {found["option"]: found["number"] for found in limit.finditer(line)} for line in (old, new)
        )
        for option in had.keys() & has.keys():
            if sign * (float(has[option]) - float(had[option])) > 0:
                yield f"has {quoted(option)} at {has[option]}, where it was {had[option]}"


def lost_strict_options(old: str, new: str) -> list[str]:
    kept = {option.partition(" ")[0] for option in _options(new, _STRICT, _TAKES_A_VALUE)}
    had = _options(old, _STRICT, _TAKES_A_VALUE)
    return [option for option in had if option.partition(" ")[0] not in kept]


def _options(
    command: str, pattern: re.Pattern[str], valued: re.Pattern[str], pairs: str = NOTHING
) -> list[str]:
    """Return the options that match `pattern`, or `pairs` with the next word, each as `option value`."""
    words = [word.replace("'", "").replace('"', "") for word in _WORD.findall(command)]
    options = []
    for previous, word, following in zip(["", *words], words, [*words[1:], "-"], strict=False):
        runs_module = word == "-m" and re.fullmatch(_CONVENTIONS.module_runners, previous.rpartition("/")[2])
        if not runs_module and (pattern.fullmatch(word) or re.match(pairs, f"{word} {following}")):
            value_follows = "=" not in word and valued.match(word) and not following.startswith("-")
            options.append(f"{word} {following}" if value_follows else word.replace("=", " ", 1))
    return options
