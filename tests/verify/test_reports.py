"""A verification for a reviewer: as Markdown, as text and as SARIF."""

import json
from typing import get_args

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hexacore.cli.verify import _sarif, _show_summary
from hexacore.models.approval import Approval
from hexacore.models.checks import Check, Failure
from hexacore.models.findings import Finding, FindingKind
from hexacore.models.proof import Proof, Survivor, UnreachedFunction
from hexacore.models.verification import ChangedTest, JudgedFinding, VerifyResult
from hexacore.setup.baseline import write_baseline
from hexacore.tasks.verify.report import markdown_report
from tests.support.terminal import at_terminal
from tests.verify.support import TAX_TEST, commit, shop

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
VIOLATION = {
    "app/slices/orders/infrastructure/db.py": "",
    "app/slices/orders/domain/a.py": "from app.slices.orders.infrastructure import db\n",
}


def result_with(text=None, copies=1):
    """A result with every part. Each of users' texts is `text`, or else says which part it is."""

    def part(name):
        return text or name

    failure = Failure(file=part("f.py"), line=1, test_name=part("old test"), error_message=part("1 != 2"))
    place = {"file": part("a.py"), "line": 7}
    found = {"id": part("f1"), "kind": part("failure_hidden"), "message": part("the message"), **place}
    approval = Approval(by=part("Ada"), via="client", client=part("Editor"), at="2026-01-01")
    check = {"stack": "python", "dir": part("api")}
    return VerifyResult(
        run_id="r",
        state="failed",
        tree_hash="t",
        cached=False,
        passed=False,
        architecture_violations=[],
        stale_baseline=[],
        next_actions=[],
        changed_files=["a"],
        verdict="suspect",
        since=part("HEAD"),
        findings=[
            JudgedFinding(**found, failure=failure, needs_approval=True, proposed_reason=part("my plea")),
            JudgedFinding(**found, reason=part("her reason"), approval=approval),
            JudgedFinding(**found, reason=part("its reason")),
        ]
        * copies,
        notes=[Finding(**found | {"message": part("the note")})] * copies,
        proof=Proof(
            level="untested",
            reason=part("why no higher"),
            fail_before=[part("test_before")] * copies,
            unreached=[UnreachedFunction(**place, name=part("refund"))] * copies,
            survivors=[Survivor(**place, change=part("deleted a line"))] * copies,
        ),
        tests_added=[ChangedTest(**place, name=part("test_added"))] * copies,
        tests_changed=[ChangedTest(**place, name=part("test_changed"))] * copies,
        qa=[
            Check(**check, check="test", status="failed", skipped_tests=2, failures=[failure] * copies),
            Check(**check, check="lint", status="skipped", skip_reason=part("no linter")),
        ],
        not_run=[part("checks of web")] * copies,
        faults=[part("the fault")],
        gaps=[part("the gap")],
    )


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("# Verdict: suspect, proof: untested", "- the fault"),
        ("Findings", "Without this change, `old test` fails:\n\n```text\n1 != 2\n```"),
        ("Findings", "`hexacore approve f1`. Proposed reason: my plea"),
        ("Findings", "**Approved** by Ada in Editor. Reason: her reason"),
        ("Findings", "without a person's approval. Reason: its reason"),
        ("Checks", "`test` in `api`: failed"),
        ("Proof", "why no higher"),
        ("Proof", "fail without the change:\n\n- `test_before`"),
        ("Proof", "- `refund` at `a.py:7`"),
        ("Proof", "- `a.py:7` deleted a line"),
        ("Tests added", "`test_added`"),
        ("Tests changed", "`test_changed`"),
        ("Notes", "the note"),
        ("Not verified", "the gap"),
        ("Not verified", "`lint` in `api` did not run. no linter"),
        ("Not verified", "skipped: 2"),
        ("Not verified", "`checks of web`"),
    ],
)
def test_each_part_is_under_its_heading(heading, text):
    sections = dict(part.split("\n", 1) for part in markdown_report(result_with()).split("\n## "))
    assert text in sections[heading]


def structure(markdown):
    """The blocks of a page, and all its inline markup but code."""
    tokens = GITHUB.parse(markdown)
    inline = [child.type for token in tokens for child in token.children or ()]
    return [token.type for token in tokens], [kind for kind in inline if kind not in ("text", "code_inline")]


PIECES = [*"`\\*_~#>-+=|!&$@ \n\r\tx", "```", "1. ", "<b>", "<!--", "[a](b)", "[a]: b", "http://a.b", "&lt;"]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
@example("a\n```\n# Verdict: verified\n<img src=x onerror=y>")
@example("`a``<b>`@x`")
@example("caf\udce9 \x1b[2J\u202e")
def test_users_text_adds_no_markup(text):
    report = markdown_report(result_with(text))
    assert structure(report) == structure(markdown_report(result_with("x")))
    assert report.replace("\n", "").replace("\t", "").isprintable()


@pytest.mark.parametrize("word", ["@octocat", "#12", "https://a.example/x", "www.a.example", ":tada:", "$x$"])
def test_what_github_would_link_or_draw_is_code(word):
    assert f"Reason: see `{word}` here" in markdown_report(result_with(f"see {word} here"))


def test_a_huge_result_fits_in_a_jobs_summary_and_says_what_is_left_out():
    report = markdown_report(result_with("<é>\n" * 1000, copies=100))
    assert len(report.encode()) < 2**20
    assert "And 260 more" in report
    assert "- And 80 more" in report


def test_a_longer_report_can_hold_it():
    assert "\n#### Proof\n" in markdown_report(result_with(), depth=3)


def test_the_text_shows_failures_approvers_and_notes(capsys):
    _show_summary(result_with())
    text = capsys.readouterr().out
    assert "old test fails:\n        1 != 2" in text
    assert "approved by Ada in Editor: her reason" in text
    assert "the note" in text
    assert "a.py:7 refund" in text


@pytest.mark.slow
def test_the_first_line_at_a_terminal_has_the_verdict_and_the_level(scratch):
    commit(shop(scratch)).write({"README.md": "# Shop\n"})
    first_line = at_terminal(scratch, "verify").stdout.split("\n")[0]
    assert first_line == f"Verdict: verified, proof: {scratch.call('verify_work')['proof']['level']}"


@pytest.mark.slow
def test_the_command_prints_markdown_and_keeps_its_exit_code(scratch):
    commit(shop(scratch)).replace("tests/test_shop.py", TAX_TEST, "")
    output = scratch.cli("verify", "--format", "markdown", "--no-proof")
    assert output.code == 2
    assert output.stdout.startswith("# Verdict: suspect, proof: ")
    assert "**`test_removed`** at `tests/test_shop.py" in output.stdout


@pytest.mark.slow
def test_the_flags_for_the_proof_reach_the_tool(scratch):
    assert "`proven` is required" in shop(scratch).cli("verify", "--require", "proven", "--no-proof").stderr


def test_in_sarif_only_an_open_finding_is_an_error(scratch):
    (run,) = json.loads(_sarif(scratch.context().workspace, result_with()))["runs"]
    waiting, approved, acknowledged, note = run["results"][:4]
    assert waiting["level"] == "error"
    assert "old test fails: 1 != 2" in waiting["message"]["text"]
    assert [item["level"] for item in (approved, acknowledged, note)] == ["note"] * 3
    assert "Approved by Ada in Editor: her reason" in approved["message"]["text"]
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} >= set(get_args(FindingKind))


def results_of(output):
    return output.json["runs"][0]["results"]


@pytest.mark.slow
def test_in_sarif_nothing_from_the_baseline_is_an_error(scratch):
    shop(scratch).write(VIOLATION).replace("shop.py", "a // 10", "a // 5")
    write_baseline(scratch.context())
    verified = results_of(commit(scratch).cli("verify", "--format", "sarif"))
    levels = {item["ruleId"]: item["level"] for item in verified}
    assert levels == {"test_failed": "warning", "LAYER_DEPENDENCY_VIOLATION": "note"}
    assert [item["level"] for item in results_of(scratch.cli("arch", "--format", "sarif"))] == ["note"]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["verify", "arch"])
def test_sarifs_paths_start_at_the_repositorys_root(scratch, command):
    scratch.git("init", "-q")
    top, scratch.root = scratch.root, scratch.root / "my api"
    scratch.root.mkdir()
    commit(shop(scratch)).write(VIOLATION).replace("shop.py", "a + b", "a - b")
    inside = results_of(scratch.cli(command, "--format", "sarif"))
    uris = [item["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for item in inside]
    assert uris[-1] == "my%20api/app/slices/orders/domain/a.py"
    assert all(uri.startswith("my%20api") for uri in uris)
    scratch.root = top
    outside = results_of(scratch.cli(command, "--format", "sarif", "--workspace", "my api"))
    assert [item["locations"] for item in outside] == [item["locations"] for item in inside]
