"""Small projects whose check is a real program that costs little and counts its runs."""

import json
import sys

# A runner with a JUnit report. It notes each run in the real tree, in a file outside the workspace.
RUNNER = """
import os, runpy, sys
sys.path.insert(0, ".")
if "HEXACORE_COPY" not in os.environ:
    with open(sys.argv[2], "a") as runs:
        runs.write(os.path.basename(os.getcwd()) + "\\n")
cases, failed = [], 0
for name, test in runpy.run_path("tests/test_shop.py").items():
    if name.startswith("test_"):
        try:
            test()
            cases.append(f'<testcase name="{name}"/>')
        except AssertionError:
            failed = 1
            cases.append(f'<testcase name="{name}"><failure message="wrong"/></testcase>')
with open(sys.argv[1], "w") as report:
    report.write(f"<testsuite>{''.join(cases)}</testsuite>")
sys.exit(failed)
"""
SHOP = {
    "pyproject.toml": "[project]\nname = 'shop'\n",
    "shop.py": "def total(a, b):\n    return a + b\n\n\ndef tax(a):\n    return a // 10\n",
    "tests/test_shop.py": """
        from shop import tax, total


        def test_total():
            assert total(1, 2) == 3


        def test_tax():
            assert tax(100) == 10
        """,
}
TAX_TEST = "def test_tax():\n    assert tax(100) == 10\n"


def shop(scratch, folders=(".",), **settings):
    runner = scratch.root.parent / "runner.py"
    runner.write_text(RUNNER)
    command = [sys.executable, "-S", str(runner), "{report}", str(scratch.root.parent / "runs")]
    test = {"run": command, "report": "junit", **settings}
    scratch.write({".hexagen/stacks.yaml": json.dumps({"stacks": {"python": {"checks": {"test": test}}}})})
    return scratch.write({f"{folder}/{name}": text for folder in folders for name, text in SHOP.items()})


def runs(scratch):
    log = scratch.root.parent / "runs"
    return log.read_text().split() if log.exists() else []


def commit(scratch, message="Work"):
    if not any((folder / ".git").exists() for folder in (scratch.root, scratch.root.parent)):
        scratch.git("init", "-q", "-b", "main")
    scratch.git("add", "-A")
    scratch.git("commit", "-q", "--allow-empty", "-m", message)
    return scratch


def verify(scratch, **arguments):
    return scratch.call("verify_work", **arguments)


def checkpoint(scratch, label="Before"):
    return scratch.call("create_checkpoint", label=label)["checkpointId"]


def roll_back(scratch, checkpoint_id, **arguments):
    return scratch.call("rollback_changes", checkpointId=checkpoint_id, **{"force": True} | arguments)


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


def origins(result):
    return {failure["testName"]: failure["origin"] for check in result["qa"] for failure in check["failures"]}


def files_of(folder):
    return {
        str(path): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file()
    }
