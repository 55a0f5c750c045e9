"""Two runs of a check, named as the real runners name their tests and errors."""

import pytest

from hexacore.models.checks import Check, Failure
from hexacore.tasks.fix.trial import compare

LOADING = "test/a_test.dart::loading test/a_test.dart"


def run(*errors, passed=(), failed=(), skipped=(), check="test", **more):
    """An error is a (file, name). The patch wrote none of their lines."""
    outcomes = dict.fromkeys(passed, "passed") | dict.fromkeys(failed, "failed")
    named = [*errors, *((None, name.partition("::")[2].removesuffix(" #2")) for name in failed)]
    return Check(
        stack="any",
        check=check,
        status="failed" if named else "passed",
        outcomes=outcomes | dict.fromkeys(skipped, "skipped"),
        failed_tests_count=len(failed),
        failures=[Failure(file=file, line=9, test_name=name, error_message="No.") for file, name in named],
        **more,
    )


WORSE = {
    "a new case fails in a green check": (
        run(passed=["t.py::a"]),
        run(passed=["t.py::a"], failed=["t.py::b"]),
    ),
    "a skipped test fails in a green check": (
        run(passed=["t.py::a"], skipped=["t.py::b"]),
        run(passed=["t.py::a"], failed=["t.py::b"]),
    ),
    "one package compiles and another stops": (
        run(("b/b.go", "diagnostic"), failed=["shop/a::TestA"]),
        run(("a/a.go", "diagnostic"), passed=["shop/b::TestB"]),
    ),
    "one module imports and another stops": (
        run(("a.py", "tests/test_a.py")),
        run(("tests/test_b.py", "tests/test_b.py")),
    ),
    "a hang for a compile error": (run((None, "timeout"), timed_out=True), run(("src/lib.rs", "E0425"))),
    "a coverage limit is newly missed": (run(passed=["t.py::a"]), run((None, "test"), passed=["t.py::a"])),
    "a Dart file stops loading": (run(failed=["test/a_test.dart::adds"]), run(failed=[LOADING])),
    "a failing case is dropped": (
        run(passed=["t.py::a[1]"], failed=["t.py::a[2]"]),
        run(passed=["t.py::a[1]"]),
    ),
    "a finding for another": (run(("a.py", "F401"), check="lint"), run(("a.py", "F821"), check="lint")),
}
BETTER = {
    "a case is named after the mended value": (run(failed=["t.py::a[110]"]), run(passed=["t.py::a[90]"])),
    "a teardown failed too": (run(failed=["t.py::a", "t.py::a #2"]), run(passed=["t.py::a"])),
    "a coverage limit was missed all along": (
        run(failed=["t.py::a"]),
        run((None, "test"), passed=["t.py::a"]),
    ),
    "a Dart file loads and its test fails": (run(failed=[LOADING]), run(failed=["test/a_test.dart::adds"])),
    "tests run after a panic": (
        run(failed=["shop::TestA"]),
        run(passed=["shop::TestA"], failed=["shop::TestB"]),
    ),
    "a syntax error hid findings": (
        run(("a.py", "invalid-syntax"), check="lint"),
        run(("a.py", "F401"), check="lint"),
    ),
}


@pytest.mark.parametrize("name", WORSE)
def test_worse(name):
    assert compare(*WORSE[name], {}).harm


@pytest.mark.parametrize("name", BETTER)
def test_better(name):
    found = compare(*BETTER[name], {})
    assert found.harm == []
    assert found.help


def test_the_next_compile_error_is_harm_only_on_a_line_of_the_patch():
    runs = run(("src/a.rs", "E0308")), run(("src/b.rs", "E0382"))
    assert compare(*runs, {}).harm == []
    assert compare(*runs, {"src/b.rs": [9]}).harm
