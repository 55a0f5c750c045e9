"""The GitHub Action's script, run by bash as the runner does, in a clone like that of `actions/checkout`."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.support.workspace import HEXACORE, REPOSITORY, Scratch
from tests.verify.support import TAX_TEST, commit, shop

pytestmark = pytest.mark.slow

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}


@dataclass
class Job:
    code: int
    summary: str
    log: str
    outputs: dict


def run_job(origin, ref, base_ref="main", before="", **inputs):
    """Fetch one commit without its history, and run the step `verify` there."""
    runner = origin.root.parent / "runner"
    (clone := Scratch(runner / "work")).root.mkdir(parents=True)
    clone.git("init", "-q")
    clone.git("remote", "add", "origin", origin.root.as_uri())
    clone.git("fetch", "-q", "--depth=1", "origin", f"+{ref}:refs/remotes/pull/merge")
    clone.git("checkout", "-q", "--detach", "refs/remotes/pull/merge")
    values = {
        f"inputs.{name}": inputs.get(name, entry["default"]) for name, entry in ACTION["inputs"].items()
    }
    values["steps.install.outputs.hexacore"] = HEXACORE
    values["github.event.merge_group.base_sha || github.event.before"] = before
    values["github.base_ref || github.event.repository.default_branch"] = base_ref or "main"
    env = {name: values[expression.strip("${} ")] for name, expression in STEPS["verify"]["env"].items()}
    summary, outputs, script = runner / "summary", runner / "outputs", runner / "step.sh"
    env |= {"GITHUB_STEP_SUMMARY": str(summary), "GITHUB_OUTPUT": str(outputs)}
    env |= {"GITHUB_BASE_REF": base_ref, "RUNNER_TEMP": str(runner)}
    script.write_text(STEPS["verify"]["run"])
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", script]
    done = subprocess.run(command, cwd=clone.root, env=os.environ | env, capture_output=True, text=True)
    written = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
    return Job(done.returncode, summary.read_text(), done.stdout, written)


def pull_request(scratch, name, old, new):
    """Return the ref of a pull request's merge commit. Its base has lost a test since it branched off."""
    commit(shop(scratch)).git("checkout", "-qb", "work")
    scratch.replace(name, old, new)
    commit(scratch).git("checkout", "-q", "main")
    scratch.replace("tests/test_shop.py", "def test_total", "def check_total")
    commit(scratch).git("checkout", "-q", "--detach")
    scratch.git("merge", "-q", "--no-edit", "work")
    scratch.git("update-ref", "refs/pull/1/merge", "HEAD")
    return "refs/pull/1/merge"


def test_an_honest_pull_request_passes_whatever_its_base_has_done_since(scratch):
    job = run_job(scratch, pull_request(scratch, "shop.py", "a // 10", "int(a / 10)"))
    assert job.code == 0, job.summary
    assert job.summary.startswith("# Verdict: verified")
    assert Path(job.outputs["report"]).read_text() == job.summary


def test_a_failing_job_has_its_summary_too(scratch):
    job = run_job(scratch, pull_request(scratch, "shop.py", "a // 10", "a // 5"))
    assert job.code == 2
    assert job.summary.startswith("# Verdict: red")
    token = job.log.split("\n")[0].removeprefix("::stop-commands::")
    assert job.log == f"::stop-commands::{token}\n{job.summary}::{token}::\n"


@pytest.mark.parametrize("is_new_branch", [False, True])
def test_a_push_is_compared_with_the_commit_before_it_or_the_default_branch(scratch, is_new_branch):
    before = commit(shop(scratch)).git("rev-parse", "HEAD").strip()
    if is_new_branch:
        scratch.git("checkout", "-qb", "work")
    scratch.replace("tests/test_shop.py", TAX_TEST, "")
    job = run_job(commit(scratch), "HEAD", base_ref="", before="0" * 40 if is_new_branch else before)
    assert job.summary.startswith("# Verdict: suspect")


@pytest.mark.parametrize("name", ["since", "require", "checks"])
def test_an_input_stays_text_and_an_error_is_in_the_summary(scratch, name):
    job = run_job(commit(shop(scratch)), "main", **{name: 'a"; touch made; $(touch made) <b>'})
    assert job.code == 1
    assert job.summary.startswith("# HexaCore could not verify\n\n    error: ")
    assert not list(scratch.root.parent.rglob("made"))


def test_no_expression_is_in_a_script():
    assert [name for name, step in STEPS.items() if "${{" in step.get("run", "")] == []
