"""Tasks from an installed package. The package is the example in docs/pipelines.md, with faulty tasks."""

import json
import re
import subprocess
import sys

import pytest

from tests.pipelines.support import advice, states, steps
from tests.support.workspace import REPOSITORY, Scratch
from tests.verify.support import commit, shop

FAULTY = """
import sys

def crashes(step):
    raise KeyError("oops")

def exits(step):
    sys.exit(0)

def forgets(step):
    pass

def skips(step):
    return Outcome("No tool.", skipped=True, advice="Install the tool.")

def improvises(step):
    return Outcome("Found one.", findings=["shop.py is wrong"])

def stamps(step):
    step.run_program([sys.executable, "-c", "print('An earlier program')"])
    (step.folder / "stamp.txt").write_text(step.item)
    result = step.run_program([sys.executable, "-c", "print('{slice}')"])
    note = step.finding("stamped", step.folder / "stamp.txt", result.log.read_text().strip())
    return Outcome("Stamped.", notes=[note])
"""
HEADER = "# SPDX-License-Identifier: MIT\n"


def install(folder, package="acme", module="acme"):
    example = re.search(r"```python\n(.*?)```", (REPOSITORY / "docs/pipelines.md").read_text(), re.DOTALL)[1]
    names = ("licence_headers", "crashes", "exits", "forgets", "skips", "improvises", "stamps")
    entries = [f"{name} = {module}:{name}" for name in names] + [f"judge = {module}:forgets"]
    Scratch(folder).write(
        {
            f"{module}.py": example + FAULTY,
            f"{package}-1.0.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n",
            f"{package}-1.0.dist-info/entry_points.txt": "\n".join(["[hexacore.tasks]", *entries]),
        }
    )


@pytest.fixture
def project(scratch, tmp_path):
    install(tmp_path / "site")
    scratch.env["PYTHONPATH"] = str(tmp_path / "site")
    return shop(scratch)


@pytest.mark.slow
def test_its_findings_are_acknowledged_like_the_judges(project):
    commit(steps(project, headers={"task": "licence_headers", "options": {"licence": "MIT"}}))
    assert project.write({"fine.py": HEADER}).cli("verify").json["verdict"] == "verified"

    result = project.write({"bare.py": "A = 1\n"}).cli("verify").json
    assert result["verdict"] == "suspect"
    [finding] = result["findings"]
    assert finding["kind"] == "licence_missing"
    assert finding["file"] == "bare.py"
    sarif = project.cli("verify", "--format", "sarif").json["runs"][0]
    assert sarif["tool"]["driver"]["rules"][sarif["results"][0]["ruleIndex"]]["id"] == "licence_missing"

    assert (
        project.cli("verify", "--acknowledge", finding["id"], "Generated").json["verdict"] == "acknowledged"
    )
    assert project.write({"bare.py": "A = 2\n"}).cli("verify").json["verdict"] == "acknowledged"
    assert project.write({"other.py": "A = 1\n"}).cli("verify").json["verdict"] == "suspect"


@pytest.mark.slow
def test_its_notes_change_no_verdict(project):
    commit(steps(project, headers={"task": "licence_headers", "options": {"licence": "MIT"}}))
    result = project.write({"empty.py": ""}).cli("verify").json
    assert result["verdict"] == "verified"
    assert [note["file"] for note in result["notes"]] == ["empty.py"]
    assert "empty.py" in project.cli("verify", "--format", "text").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("crashes", "KeyError: 'oops'"),
        ("exits", "tried to end the process"),
        ("forgets", "returned NoneType"),
        ("skips", "Install the tool."),
        ("improvises", "with `step.finding`"),
    ],
)
def test_a_faulty_one_is_never_green(project, task, cause):
    result = commit(steps(project, own={"task": task})).cli("verify").json
    assert result["verdict"] == "unverified"
    assert cause in advice(result)


@pytest.mark.slow
def test_two_packages_with_one_name_are_refused(project, tmp_path):
    install(tmp_path / "site", "rival", "rival")
    result = commit(steps(project, own={"task": "licence_headers"})).cli("verify").json
    assert result["verdict"] == "unverified"
    assert "2 installed packages give the task" in advice(result)


def test_a_package_in_the_workspace_is_not_loaded(scratch):
    install(steps(shop(scratch), own={"task": "crashes"}).root)
    program = [sys.executable, "-m", "hexacore", "verify"]
    done = subprocess.run(program, cwd=scratch.root, capture_output=True, text=True)
    assert done.returncode == 1
    assert "unknown task 'crashes'" in done.stderr


@pytest.mark.engine
def test_in_orchestrate_it_is_a_prefect_task_that_rolls_back(project, engine):
    steps(
        project,
        "orchestrate",
        stamp={"task": "stamps", "each": "slices", "needs": ["scaffold"]},
        headers={"task": "licence_headers", "options": {"licence": "MIT"}, "needs": ["stamp"]},
        qa=None,
    )
    before = project.tree()
    result = project.cli("orchestrate", "python", "orders").json
    assert states(result)["stamp:orders"] == "completed"
    assert ("stamp.txt", "orders") in [(note["file"], note["message"]) for note in result["notes"]]
    assert not result["success"]
    assert {finding["kind"] for finding in result["findings"]} == {"licence_missing"}
    assert engine.tasks(result, 5)["headers"]["state_type"] == "FAILED"

    deployment = engine.api(f"/deployments/{engine.flow_run(result)['deployment_id']}")
    assert deployment["parameter_openapi_schema"]["properties"]["slices"]["items"] == {"type": "string"}
    assert project.cli("rollback", result["checkpointId"]).code == 0
    assert project.tree() == before


def test_the_schema_lists_it(project):
    assert "licence_headers" in json.dumps(project.cli("stacks", "--schema").json)
