"""What each report format can hold, and reading one as a check does."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from hexacore.models.stacks import Command
from hexacore.tasks.checks.verdict import read_outcome
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import Finished
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import bundled_catalog
from tests.faults import report_writers
from tests.faults.report_writers import ROOT, Item

cheaply = settings(
    max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

_PLAIN = [
    "total",
    " ",
    "é",
    "e\u0301",
    "注文",
    "🙂",
    "<b>",
    "&amp;",
    "]]>",
    '"',
    "'",
    "\\",
    "|",
    "{}",
    "%s",
    ": ",
]
_PLAIN += ["\t", "\u2028", "\x85", "\x7f"]
_IN_XML = [*_PLAIN, "\n", "\r\n"]
_IN_JSON = [*_IN_XML, "\0", "\x08", "\x0c", "\x1f"]
_STEMS = ("order", "año", "shop/注文")


def _texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=6).map(lambda some: f"¡{''.join(some)}!")


_WORDS = st.lists(st.sampled_from(["total", "é", "注文", "_", "9"]), min_size=1, max_size=3).map("".join)


@dataclass(frozen=True)
class Format:
    suffix: str
    pieces: list
    name: str = "{}"
    """A test's identity, or a finding's name, around what the runner calls it."""
    names: object = None
    is_suite: bool = False
    is_verbatim: bool = True
    """The failure's message is the runner's text and no more."""

    def items(self, min_size=0):
        item = st.builds(
            Item,
            name=_texts(self.pieces) if self.names is None else self.names,
            status=st.sampled_from(["passed", "failed", "skipped"] if self.is_suite else ["failed"]),
            message=_texts(self.pieces),
            file=st.sampled_from([f"{stem}.{self.suffix}" for stem in _STEMS]),
            line=st.integers(1, 99_999),
        )
        return st.lists(
            item, min_size=min_size, max_size=5, unique_by=(lambda item: item.name, lambda item: item.line)
        )


def _codes(form):
    return st.integers(1, 9_999).map(form.format)


SUITES = {
    "junit": Format("kt", _IN_XML, "Shop.{}", is_suite=True),
    "pytest": Format("py", _IN_XML, "test_a.py::{}", is_suite=True),
    "phpunit": Format("php", _IN_XML, "Shop::{}", is_suite=True),
    "trx": Format("cs", _IN_XML, "Shop.{}", is_suite=True),
    "javascript-tests": Format("js", _IN_JSON, "a.test.js > {}", is_suite=True),
    "rspec": Format("rb", _IN_JSON, "a_spec.rb::{}", is_suite=True),
    "mix": Format("ex", _IN_JSON, "a_test.exs::{}", is_suite=True),
    "dart-test": Format("dart", _IN_JSON, "a_test.dart::{}", is_suite=True),
    "go-test": Format("go", [*_PLAIN, "\0"], "shop::{}", _WORDS.map("Test{}".format), True, False),
    "cargo-test": Format("rs", _PLAIN, "lib.rs::{}", _WORDS.map("tests::{}".format), True, False),
}
FINDINGS = {
    "ruff": Format("py", _IN_JSON),
    "eslint": Format("js", _IN_JSON),
    "rubocop": Format("rb", _IN_JSON),
    "phpcs": Format("php", _IN_JSON),
    "phpstan": Format("php", _IN_JSON),
    "pint": Format("php", _IN_JSON, is_verbatim=False),
    "dotnet-format": Format("cs", _IN_JSON),
    "mypy": Format("py", _IN_JSON),
    "cargo": Format("rs", _IN_JSON),
    "dart-analyze": Format("dart", _IN_XML, names=_codes("rule_{}")),
    "dart-errors": Format("dart", _IN_XML, names=_codes("rule_{}")),
    "tsc": Format("ts", _PLAIN, names=_codes("TS{}")),
    "msbuild": Format("cs", _PLAIN, names=_codes("CS{}")),
    "compileall": Format("py", _PLAIN, names=_codes("E{}Error")),
    "go-build": Format("go", _PLAIN, "diagnostic"),
    "pattern": Format("c", _PLAIN, "diagnostic"),
}
FORMATS = SUITES | FINDINGS | {"exit-code": Format("c", _PLAIN)}


class Bench:
    """A project with the files that reports name, in a folder with a space in its name."""

    def __init__(self, folder):
        self._folder, self.root = Path(tempfile.mkdtemp(dir=folder)), folder.resolve() / "work shop"
        names = [f"{stem}.{form.suffix}" for form in FORMATS.values() for stem in _STEMS]
        for name in [*names, "test_a.py", "a.test.js", "a_spec.rb", "a_test.exs", "a_test.dart"]:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).touch()

    def write(self, name, items, line_end="\n"):
        """The report file, or None, and what is printed."""
        texts = getattr(report_writers, name.replace("-", "_"))(items)
        return [
            None if text is None else text.replace(ROOT, str(self.root)).replace("\n", line_end).encode()
            for text in texts
        ]

    def read(self, name, report, printed, exit_code, check=None):
        log, file = self._folder / "log", self._folder / "report.trx"
        log.write_bytes(printed)
        file.write_bytes(report or b"")
        invocation = SimpleNamespace(
            project=Project("python", ".", self.root, bundled_catalog().stacks["python"], self.root),
            context=SimpleNamespace(workspace=Workspace(self.root)),
            host=SimpleNamespace(files=[]),
            argv=["runner"],
            scopes=(),
            variables={"module": ["shop"]},
        )
        command, finished = Command.model_validate({"report": name}), Finished(exit_code, False, 0)
        check = check or ("test" if name in SUITES else "lint")
        return read_outcome(invocation, check, command, finished, [file] if report else [], log)
