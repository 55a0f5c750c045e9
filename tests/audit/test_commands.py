import json
import re
from xml.etree import ElementTree

import pytest

from hexacore.audit.report import accept_violations
from hexacore.models.audit import COUPLING, CYCLE
from hexacore.models.errors import HexaCoreError
from tests.audit.support import configure, imports, run_audit
from tests.support.workspace import REPOSITORY

BAD = imports({"a/domain/x": ["b/domain/y"]})
USER, USED = "src/features/a/domain/x.ts", "src/features/b/domain/y.ts"
BASELINE = ".hexagen/baseline.json"


def test_a_baseline_lets_only_new_violations_fail(scratch):
    assert scratch.write(BAD).cli("arch").code == 2
    assert scratch.cli("arch", "--write-baseline").code == 0
    result = run_audit(scratch, {USER: "// moved\n" + BAD[USER]}, strict=True)
    assert result.passed is True
    assert result.error_count == 0
    assert result.baselined_count == 1
    result = run_audit(scratch, imports({"a/domain/x": ["b/domain/y", "b/domain/z"]}))
    assert not result.passed
    assert [(violation.line, violation.origin) for violation in result.violations] == [
        (2, "new"),
        (1, "preexisting"),
    ]


def test_stale_entries_are_reported_until_the_baseline_is_written_again(scratch):
    scratch.write(BAD | {BASELINE: '{"format": 1, "failures": ["kept"]}'})
    accept_violations(scratch.context())
    stale = run_audit(scratch, {USER: ""}).to_json()["staleBaseline"]
    assert stale == [{"rule": COUPLING, "file": USER, "target": USED}]
    before = scratch.read(BASELINE)
    written = scratch.cli("baseline").json
    assert json.loads(scratch.read(BASELINE)) == {"format": 1, "failures": ["kept"], "violations": []}
    scratch.call("rollback_changes", checkpointId=written["checkpointId"])
    assert scratch.read(BASELINE) == before


def test_an_accepted_tangle_may_shrink_but_not_grow(scratch):
    def new_cycles(**uses):
        files = imports({f"{name}/x": [f"{other}/index" for other in used] for name, used in uses.items()})
        violations = run_audit(scratch, files).violations
        return [
            violation.target
            for violation in violations
            if violation.rule == CYCLE and violation.origin != "preexisting"
        ]

    assert new_cycles(a="bc", b="ac", c="ab")
    accept_violations(scratch.context())
    assert new_cycles(a="b", b="c", c="a") == []
    assert len(new_cycles(a="bd", d="a")) == 1


def test_a_baseline_does_not_hide_that_nothing_was_checked(scratch):
    assert not accept_violations(scratch.context(), strict=True).passed


@pytest.mark.parametrize(
    "content", ["<<<<<<< HEAD", "[]", '{"format": 1, "violations": [1]}', '{"format": 9}']
)
def test_a_baseline_that_cannot_be_read_is_an_error(scratch, content):
    with pytest.raises(HexaCoreError, match=r"baseline\.json (is damaged|was written by a newer)"):
        run_audit(scratch, BAD | {BASELINE: content})


def test_sarif(scratch):
    accept_violations(scratch.write(BAD).context())
    scratch.write({"src/features/a/domain/new one.ts": "//\n" + BAD[USER], "blob.ts": b"\0\0"})
    output = scratch.cli("arch", "--format", "sarif")
    (run,) = output.json["runs"]
    new, accepted = run["results"]
    assert output.code == 2
    assert output.json["version"] == "2.1.0"
    assert new["level"] == "error"
    assert run["tool"]["driver"]["rules"][new["ruleIndex"]]["id"] == new["ruleId"] == COUPLING
    location = new["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "src/features/a/domain/new%20one.ts"
    assert location["region"] == {"startLine": 2}
    assert len(new["suppressions"]) == 0
    assert len(accepted["suppressions"]) == 1
    assert len(run["invocations"][0]["toolExecutionNotifications"]) == 1


@pytest.mark.slow
def test_the_graph_in_its_three_formats(scratch):
    scratch.write(BAD | imports({'<c&"d>/index': ["shared/x"]}))
    edge = {"from": USER, "to": USED, "line": 1, "typeOnly": False, "test": False}
    assert scratch.cli("graph", "src/features/a").json["edges"] == [edge]
    diagram = scratch.cli("graph", "--format", "mermaid").stdout
    assert re.findall(r"(\w+) -->\|1\| (\w+)", diagram) == [("n0", "n3"), ("n1", "n2")]
    assert "linkStyle 1 stroke:red" in diagram
    assert '<c&"d>' not in diagram
    picture = ElementTree.fromstring(scratch.cli("graph", "--format", "svg").stdout)
    arrows = {group[0].text: group[1].get("stroke") for group in picture.iterfind("{*}g[{*}title]")}
    assert arrows == {"a uses b: error": "#d32f2f", '<c&"d> uses shared: allowed': "#8a94a0"}


def test_the_audit_loads_neither_prefect_nor_mcp_nor_a_grammar(scratch):
    scratch.write(BAD).env["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = set(re.findall(r"\| +(\w+)", scratch.cli("arch").stderr))
    assert "hexacore" in loaded
    assert loaded.isdisjoint({"prefect", "mcp", "tree_sitter"})


def test_hexacores_own_settings_forbid_every_upward_import(scratch):
    order = ["cli", "server", "tools", "setup", "flows", "tasks", "memory", "judge", "audit", "copies"]
    order += ["languages", "workspace", "parsers", "models"]
    packages = {path.relative_to(REPOSITORY).parts[1] for path in REPOSITORY.glob("hexacore/*/**/*.py")}
    assert packages <= {*order, "templates", "support"}
    configure(scratch, **json.loads((REPOSITORY / "hexacore.json").read_text())["architecture"])
    code = "".join(f"import hexacore.{layer}.x\n" for layer in order)
    violations = run_audit(scratch, {f"hexacore/{layer}/x.py": code for layer in order}).violations
    assert {(violation.file.split("/")[1], violation.target.split("/")[1]) for violation in violations} == {
        (lower, upper) for rank, lower in enumerate(order) for upper in order[:rank]
    }
