"""Tells whether a command line checks less than it did.

The tools and their options are listed in each language's `conventions`. A command that starts with `-` is
a list of options alone, such as a settings file adds to every run of its tool.
"""

import re
from collections.abc import Iterator

from hexacore.judge.collector import quoted
from hexacore.languages import all_conventions

_CONVENTIONS = all_conventions()
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
_CHECKER = re.compile(rf"(?:^|[/ ]){_CONVENTIONS.checkers}(?= |$)")
_NARROWING = re.compile(rf"{_CONVENTIONS.narrowing_options}(?:=.*)?", re.IGNORECASE)
_STRICT = re.compile(rf"{_CONVENTIONS.strict_options}(?:=.*)?")
_TAKES_A_VALUE = re.compile(
    r"-[kmtgp]$|-run|-skip|.*(?:ignore|exclude|select|pattern|filter|grep|tag|only$|group|code$)",
    re.IGNORECASE,
)
# What follows such an option is taken for its value, and not for a path to check.
_MAY_TAKE_A_VALUE = re.compile(r"-[a-z]|--(?!pattern|spec|recursive|no-|verbose|strict|run|ci|fix)[\w-]+")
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
    had = _narrowing_options(old)
    yield from (f"gained {quoted(option)}" for option in _narrowing_options(new) if option not in had)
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
            if is_past_program and _is_target(previous, word):
                # Without a test's name, and without the ending that means "and all below".
                targets.append(word.partition("::")[0].removesuffix("/..."))
            is_past_program = is_past_program or bool(_CHECKER.search(word))
    return targets


def _is_target(previous: str, word: str) -> bool:
    is_value = _MAY_TAKE_A_VALUE.fullmatch(previous) and not re.search(_CONVENTIONS.test_arguments, word)
    return bool(re.match(r"[\w.*][^=$]*$", word)) and not is_value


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


def _narrowing_options(command: str) -> list[str]:
    return [
        _with_value(word, following)
        for word, following in _word_pairs(command)
        if _NARROWING.fullmatch(word) or re.match(_CONVENTIONS.narrowing_pairs, f"{word} {following}")
    ]


def _lost_strict_options(old: str, new: str) -> list[str]:
    had, has = (
        [_with_value(word, following) for word, following in _word_pairs(command) if _STRICT.fullmatch(word)]
        for command in (old, new)
    )
    kept = {option.partition(" ")[0] for option in has}
    return [option for option in had if option.partition(" ")[0] not in kept]


def _word_pairs(command: str) -> Iterator[tuple[str, str]]:
    """Yield each word without its quotes, and the next one. The `-m` that runs a module is left out."""
    words = [word.replace("'", "").replace('"', "") for word in _WORD.findall(command)]
    for previous, word, following in zip(["", *words], words, [*words[1:], "-"], strict=False):
        if word != "-m" or not re.fullmatch(_CONVENTIONS.module_runners, previous.rpartition("/")[2]):
            yield word, following


def _with_value(option: str, following: str) -> str:
    """Return an option and its value, if it has one, with a blank between them."""
    if "=" not in option and _TAKES_A_VALUE.match(option) and not following.startswith("-"):
        return f"{option} {following}"
    return option.replace("=", " ", 1)
