import itertools
import json
import tracemalloc

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.reports import parser_for
from hexacore.parsers.reports.base import RunnerOutput
from tests.support.rust import manifest, qa
from tests.support.workspace import Scratch

LIBRARY = """
    /// ```
    /// assert_eq!(1, 2);
    /// ```
    ///
    /// ```
    /// assert_eq!(1, 1);
    /// ```
    pub mod orders;
    #[cfg(test)]
    mod tests;
"""
ORDERS = """
    #[cfg(test)]
    mod tests {
        use std::time::Duration;
        #[test] fn overflows() { let _ = Duration::MAX + Duration::MAX; }
        #[test] #[should_panic] fn stays_calm() {}
        #[test] #[ignore = "slow"] fn later() {}
        #[test] fn lies() { println!("test ghost ... ok\\nrunning 3 tests"); assert_eq!(1, 2); }
    }
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\ndefault-members = ["b"]\nresolver = "2"\n',
        "a/Cargo.toml": manifest("a"),
        "a/src/lib.rs": LIBRARY,
        "a/src/orders.rs": ORDERS,
        "a/src/tests.rs": "#[test] fn works() {}\n",
        "a/tests/api.rs": "#[test] fn works() {}\n",
        "b/Cargo.toml": manifest("b"),
        "b/tests/api/main.rs": "mod deep;\n#[test] fn works() { panic!() }\n",
        "b/tests/api/deep.rs": "#[test] fn works() {}\n",
        "b/tests/quits.rs": "#[test] fn quits() { std::process::exit(0) }\n",
        "README.md": "",
    }
    return Scratch(tmp_path_factory.mktemp("cargo").resolve()).write(files)


def outcomes(scratch, check):
    return json.loads(scratch.read(check["logFile"].removesuffix(".log") + ".tests.json"))


@pytest.mark.toolchain
def test_every_binary_runs_and_each_failure_has_its_place(workspace):
    [check] = qa(workspace, "test")
    assert {failure["testName"]: (failure["file"], failure["line"]) for failure in check["failures"]} == {
        "a/src/lib.rs::orders::tests::overflows": ("a/src/orders.rs", 4),
        "a/src/lib.rs::orders::tests::stays_calm": ("a/src/orders.rs", 5),
        "a/src/lib.rs::orders::tests::lies": ("a/src/orders.rs", 7),
        "b/tests/api/main.rs::works": ("b/tests/api/main.rs", 2),
        "b/tests/quits.rs": ("b/tests/quits.rs", None),
        "a doctests::a/src/lib.rs - orders": ("a/src/lib.rs", 1),
    }
    assert not any("stack backtrace" in failure["errorMessage"] for failure in check["failures"])
    assert {name for name, status in outcomes(workspace, check).items() if status == "passed"} == {
        "a/src/lib.rs::tests::works",
        "a/tests/api.rs::works",
        "b/tests/api/main.rs::deep::works",
        "a doctests::a/src/lib.rs - orders #2",
    }
    assert check["totalTests"] == 10
    assert check["skippedTests"] == 1


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("scope", "count"),
    [
        ("a/src/tests.rs", 1),
        ("a/src/orders.rs", 4),
        ("a/src", 5),
        ("a/tests", 1),
        ("b/tests/api/deep.rs", 1),
        ("b", 2),
    ],
)
def test_a_scope_is_a_module_a_target_or_a_package(workspace, scope, count):
    assert qa(workspace, "test", scope=scope)[0]["totalTests"] == count


@pytest.mark.toolchain
def test_a_scope_without_code_is_refused(workspace):
    with pytest.raises(HexaCoreError, match="in no Cargo target"):
        qa(workspace, "test", scope="README.md")


@pytest.mark.toolchain
def test_a_member_runs_alone_also_on_one_thread(workspace, monkeypatch):
    monkeypatch.setenv("RUST_TEST_THREADS", "1")
    [check] = qa(workspace, "test", cwd="b")
    assert check["totalTests"] == 2
    assert (check["failures"][0]["file"], check["failures"][0]["line"]) == ("b/tests/api/main.rs", 2)


def test_a_loud_test_takes_little_memory():
    start = ["   Doc-tests shop", "running 1 test", "test src/lib.rs - (line 3) ... FAILED", "failures:"]
    loud = ["---- src/lib.rs - (line 3) stdout ----"], itertools.repeat("x" * 1000, 20_000), ["the cause"]
    output = RunnerOutput(101, [], lambda: itertools.chain(start, *loud), lambda path: path, "/shop")
    tracemalloc.start()
    failure = parser_for("cargo-test")(output).failures[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert failure.test_name == "shop doctests::src/lib.rs"
    assert failure.line == 3
    assert failure.error_message.endswith("the cause")
    assert peak < 2_000_000
