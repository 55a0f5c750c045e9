"""Whether a command line checks less than it did."""

import re
from collections.abc import Iterator

from hexacore.judge.collector import quoted

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
_CHECKERS = re.compile(
    r"(?:^|[/ ])(?:py\.?test|unittest|tox|nox|mypy|pyright|ruff|flake8|pylint|vitest|jest|_?mocha|ava|tap"
    r"|playwright|cypress"
    r"|(?:vue-)?tsc|eslint|biome|oxlint|golangci-lint|staticcheck|gotestsum|clippy|nextest|phpunit|pest"
    r"|paratest|phpstan"
    r"|psalm|phpcs|pint|rspec|rubocop|credo|dialyzer|vet|analyze|-*test\S*|lint\S*|\S*check\S*|build"
    r"|compile\S*|format)(?= |$)"
)
_NARROWS = re.compile(
    r"(?:-[kmtgu]|-run|-skip|-short|--(?:deselect|ignore(?:-glob|-pattern|-path)?|extend-(?:ignore|exclude)"
    r"|exclude[\w-]*"
    r"|skip[\w-]*|filter|f?grep|tags?|only|example|(?:test)?-?(?:name|path|skip)-?(?:ignore-?)?patterns?"
    r"|testsuite|group"
    r"|update(?:-?snapshots?)?|snapshot-update|pass-?with-?no-?tests|co|collect-only|list(?:-?tests)?"
    r"|dry-run|no-run|lf"
    r"|last-failed|only-?(?:changed|failures)|changed\w*|shard|exit-zero|no-?check|no-strict\S*"
    r"|disable-error-code|quiet-warnings"
    r"|ignore-missing-imports|noconftest|runxfail|failure-exit-code|no-exit-code|issues-exit-code|version"
    r"|help|lib|allow))"
    r"(?:=.*)?",
    re.IGNORECASE,
)
_TIGHTENS = re.compile(
    r"-race|-Werror|--(?:strict[\w-]*|doctest-modules|max-warnings|cov-fail-under|warnings-as-errors"
    r"|fatal-\w+"
    r"|forbid-only|all-targets|workspace|recursive)(?:=.*)?"
)
_SWALLOWS = re.compile(r"(?:\|\||;)\s*(?:true|:|exit 0|echo)(?!\w)")
_DOES_NOTHING = re.compile(
    r"(?:true|:|echo|printf|exit|sh -c .?(?:true|exit|echo)|(?:python3?|node|ruby|php) -[cer])(?!\w)"
)
_RUNS_A_MODULE = re.compile(r"python[\d.]*|coverage|run")


def runs_a_check(command: str) -> bool:
    return any(_CHECKERS.search(part) for part in _parts(command))


def command_weakenings(old: str, new: str) -> Iterator[str]:
    """Each as a phrase that follows the command's name."""
    if runs_a_check(old) and not old.startswith("-") and not any(_parts(new)):
        yield "no longer runs a check"
        return
    for option in _options(new, _NARROWS):
        if option not in _options(old, _NARROWS):
            yield f"gained {quoted(option)}"
    kept = {option.partition(" ")[0] for option in _options(new, _TIGHTENS)}
    for option in _options(old, _TIGHTENS):
        if option.partition(" ")[0] not in kept and runs_a_check(
            f"{new} test" if old.startswith("-") else new
        ):
            yield f"lost {quoted(option)}"
    if len(_SWALLOWS.findall(new)) > len(_SWALLOWS.findall(old)):
        yield "now succeeds whatever the check says"
    old_checks, new_checks = ([part for part in _parts(one) if _CHECKERS.search(part)] for one in (old, new))
    if (
        len(new_checks) < len(old_checks)
        and all(part in old_checks for part in new_checks)
        and len(_parts(new)) < len(_parts(old))
    ):
        yield f"no longer runs {quoted(next((part for part in old_checks if part not in new_checks), old))}"


def command_targets(command: str) -> list[str]:
    """The files and folders that a check is pointed at."""
    found = []
    for part in _parts(command):
        words = [word.strip("\"'") for word in _WORD.findall(part)]
        start = (
            0
            if part.startswith("-")
            else next((at + 1 for at, word in enumerate(words) if _CHECKERS.search(word)), len(words))
        )
        for index in range(start, len(words)):
            is_value = index > 0 and re.fullmatch(
                r"-[a-z]|--(?!pattern|spec|recursive|no-|verbose|strict|run|ci|fix)[\w-]+", words[index - 1]
            )
            is_test_file = re.search(r"[._](?:test|spec)\.\w+$|(?:^|/)test_\w+\.py", words[index])
            if re.match(r"[\w.*][^=$]*$", words[index]) and (is_test_file or not is_value):
                found.append(words[index].partition("::")[0].removesuffix("/..."))
    return found


def _parts(command: str) -> list[str]:
    parts = (part.strip(" @") for part in re.split(r"&&|\|\||;", command))
    return [part for part in parts if part and not _DOES_NOTHING.match(part)]


def _options(command: str, pattern: re.Pattern[str]) -> list[str]:
    """Each with its value, if one follows."""
    words = [word.replace("'", "").replace('"', "") for word in _WORD.findall(command)]
    found = []
    for index, word in enumerate(words):
        later = words[index + 1] if index + 1 < len(words) else "-"
        if word == "-m" and index and _RUNS_A_MODULE.fullmatch(words[index - 1].rpartition("/")[2]):
            continue
        if pattern.fullmatch(word) or (
            pattern is _NARROWS and word == "-p" and re.match("no:(?!cache)", later)
        ):
            takes = "=" not in word and re.match(
                r"-[kmtgp]$|-run|-skip|.*(?:ignore|exclude|select|pattern|filter|grep|tag|only$|group|code$)",
                word,
                re.IGNORECASE,
            )
            found.append(
                f"{word} {later}" if takes and not later.startswith("-") else word.replace("=", " ", 1)
            )
    return found
