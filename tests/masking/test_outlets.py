"""Each place that writes or sends, with one secret from an env file and one from the environment."""

import json
import pty
import subprocess
import sys

import pytest

from hexacore.setup.baseline import write_baseline
from tests.fix.model_server import serving
from tests.fix.support import patch, repaired, reply
from tests.masking.test_tokens import PULUMI
from tests.memory.test_secrets import ISSUED
from tests.support.engine import flow_run_id
from tests.support.mcp import connect
from tests.support.terminal import at_terminal
from tests.support.workspace import HEXACORE, eventually

FROM_FILE, INHERITED = "Zk4Pw8Hd2Ny6Tc1B", "Vq7Lm2Xc9Rt4Bn8K"
BOTH, LABELS = f"{FROM_FILE} and {INHERITED}", "[env:PARTNER] and [env:SMTP_PASSWORD]"
LEAKY_TEST = """
    import os, pytest
    from mail import is_safe

    SECRETS = open("deploy/prod.env").read().strip()[8:] + " and " + os.environ["SMTP_PASSWORD"]

    @pytest.mark.parametrize("secrets", [SECRETS])
    def test_mail(secrets):
        assert is_safe(), secrets
"""


@pytest.fixture
def shop(scratch, own_home, monkeypatch):
    monkeypatch.setenv("SMTP_PASSWORD", INHERITED)
    files = {
        "pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
        ".gitignore": "*.env\n__pycache__/\n.pytest_cache/\n",
        "deploy/prod.env": f"PARTNER={FROM_FILE}\n",
        "mail.py": "def is_safe():\n    return False\n",
        "tests/test_mail.py": LEAKY_TEST,
    }
    scratch.write(files).git("init", "-q")
    scratch.git("add", "-A")
    scratch.git("commit", "-qm", "Start")
    return scratch


def holds_a_secret(data):
    """In any letter case, since a file's name is made of a title's small letters."""
    return any(secret.lower() in str(data).lower() for secret in (FROM_FILE, INHERITED))


def leaks(shop, home):
    """Return the files of HexaCore's making that hold a secret, in their name or their content."""
    folders = [shop.root / ".hexagen", shop.root / "docs", shop.root / ".agents", home]
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    # A scratch copy holds the user's own files, as they are.
    copied = set(home.glob("state/*/copies/*/tree/**/*"))
    paths = [path for path in paths if path not in copied]
    assert paths
    return [path for path in paths if holds_a_secret((path, path.read_bytes()))]


@pytest.mark.slow
def test_results_sarif_logs_run_records_and_episodes(shop, own_home):
    sarif = shop.cli("verify", "--format", "sarif").stdout
    result = shop.call("run_quality_assurance")
    record = shop.call("get_run", runId=result["runId"])
    log = shop.read(result["results"][0]["logFile"])
    shop.replace("mail.py", "False", "True")
    shop.call("run_quality_assurance")
    [episode] = shop.root.glob(".hexagen/learning/episodes/*.json")
    for text in map(str, (sarif, result, record, log, episode.read_text())):
        assert LABELS in text
        assert not holds_a_secret(text)
    assert json.loads(sarif)["runs"][0]["results"]
    assert leaks(shop, own_home) == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("record_decision", {"title": BOTH, "context": BOTH, "decision": "Rotate.", "consequences": "None."}),
        ("record_lesson", {"title": BOTH, "problem": BOTH, "solution": "Rotate.", "tags": [BOTH]}),
        ("record_handoff", {"summary": BOTH, "nextSteps": [BOTH]}),
        ("remember_preference", {"text": BOTH, "scope": "user"}),
        ("create_plan", {"title": BOTH, "context": BOTH, "steps": [{"title": BOTH, "details": BOTH}]}),
        (
            "define_contract",
            {"sliceName": "a", "operations": [{"method": "GET", "path": "/", "summary": BOTH}]},
        ),
        ("create_entity", {"type": "project", "title": BOTH, "description": BOTH}),
        ("create_checkpoint", {"label": BOTH}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_an_agent_records(shop, own_home, tool, arguments):
    if tool == "create_entity":
        assert shop.cli("registry", "init", ".hexagen/registry").code == 0
    assert not holds_a_secret(shop.call(tool, **arguments))
    assert leaks(shop, own_home) == []
    written = [path for top in (shop.root, own_home) for path in top.rglob("*") if path.is_file()]
    assert any(LABELS.encode() in path.read_bytes() for path in written)
    assert not any(holds_a_secret(path.read_bytes()) for path in written if path.name != "prod.env")
    assert shop.call("resume_session")["damaged"] == []


@pytest.mark.slow
def test_findings_and_their_acknowledgements(shop, own_home):
    shop.replace("tests/test_mail.py", "assert is_safe(), secrets", f"assert secrets == '{BOTH}'")
    [finding] = shop.call("verify_work")["findings"]
    asked = shop.call("verify_work", acknowledge=[{"id": finding["id"], "reason": f"Asked for {BOTH}"}])
    assert asked["findings"][0]["proposedReason"] == f"Asked for {LABELS}"
    assert leaks(shop, own_home) == []
    approved = at_terminal(shop, "approve", finding["id"], f"Agreed to {BOTH}")
    result = shop.call("verify_work")
    assert result["verdict"] == "acknowledged"
    assert result["findings"][0]["reason"] == f"Agreed to {LABELS}"
    report = shop.cli("verify", "--format", "markdown").stdout
    assert "Agreed to" in report
    assert not holds_a_secret([finding, asked, approved.stdout, result, report])
    assert leaks(shop, own_home) == []


@pytest.mark.slow
def test_a_runners_diff_with_a_nearly_equal_value(shop, own_home):
    """pytest leaves out the start that both share."""
    test = "import os\ndef test_it():\n    key = os.environ['LONG_KEY']\n    assert key == key[:-1] + '!'\n"
    shop.write({"tests/test_mail.py": test}).env["LONG_KEY"] = f"{'x1Y2' * 12}z{FROM_FILE[::-1]}"
    output = shop.cli("qa").stdout
    assert "identical leading characters" in output
    assert FROM_FILE[::-1][-11:-1] not in output


@pytest.mark.parametrize("command", ["rollback", "diff"])
def test_errors(shop, command):
    output = shop.cli(command, BOTH)
    assert output.code == 1
    assert LABELS in output.stderr


@pytest.mark.slow
@pytest.mark.anyio
async def test_hand_written_records_in_results_prompts_resources_and_hooks(shop):
    lesson = (
        f"---\nid: relay\n---\n# Relay {BOTH}\n\n## Problem\n\nRelay down.\n\n## Solution\n\nUse {BOTH}\n"
    )
    shop.write({".hexagen/plans/p.md": f"# {BOTH}\n- 📋 Use {BOTH}\n", ".hexagen/skills/relay.md": lesson})
    step = shop.call("hexecute", planId="p")
    texts = [step, shop.call("resume_session"), shop.cli("hook", "session-start", stdin="{}").stdout]
    async with connect(shop) as client:
        listed = (await client.list_resources()).resources
        texts.append([listed, *[await client.read_resource(resource.uri) for resource in listed]])
        texts.append(await client.get_prompt("hexrun", {"plan": "p", "instruction": BOTH}))
    assert [(LABELS in str(text), holds_a_secret(text)) for text in texts] == [(True, False)] * len(texts)
    assert f'"stepToken": "{step["stepToken"]}"' in step["prompt"]
    [skipped] = shop.call("export_skills", lessonIds=["relay"])["skipped"]
    assert "the value of an environment variable" in skipped["reason"]


def test_a_baseline_hides_them_and_still_matches(shop, own_home, monkeypatch):
    write_baseline(shop.context())
    assert LABELS in shop.read(".hexagen/baseline.json")
    assert leaks(shop, own_home) == []
    monkeypatch.setenv("SMTP_PASSWORD", "Another1Machine2Has3This")
    [failure] = shop.call("run_quality_assurance")["results"][0]["failures"]
    assert failure["origin"] == "preexisting"


def test_a_baseline_of_a_release_that_knew_other_values_still_matches(shop, monkeypatch):
    """That release knew neither secret, and masked local addresses."""
    monkeypatch.setenv("SMTP_PASSWORD", "purple-elephant-42")
    url = "http://localhost:3000"
    shop.replace("tests/test_mail.py", "[SECRETS]", f"[SECRETS, '{url}']")
    shop.write({".env": f"APP_URL={url}\n", "notes.py": "__all__ = ['purple-elephant-42']\n"})
    shop.write({"ruff.toml": "lint.select = ['F822']\n"})
    owner = {"project": ".", "stack": "python"}
    names = [f"{FROM_FILE} and purple-elephant-42", "[env:APP_URL]"]
    failures = [owner | {"check": "test", "name": f"tests/test_mail.py::test_mail[{name}]"} for name in names]
    message = "Undefined name `purple-elephant-N` in `__all__`"
    failures.append(owner | {"check": "lint", "name": "F822", "file": "notes.py", "message": message})
    shop.write({".hexagen/baseline.json": json.dumps({"format": 1, "failures": failures})})
    checks = shop.call("run_quality_assurance", checks=["test", "lint"])["results"]
    assert [failure["origin"] for check in checks for failure in check["failures"]] == ["preexisting"] * 3


def origins_with(shop, failing, passing=()):
    """Run a test with each parameter, and return the origins of its failures."""
    test = f"""
        import pytest

        @pytest.mark.parametrize("login", {[*passing, *failing]})
        def test_login(login):
            assert login in {list(passing)}
    """
    shop.write({"tests/test_mail.py": test})
    return [failure.get("origin") for failure in shop.call("run_quality_assurance")["results"][0]["failures"]]


def accept_tests(shop, endings):
    owner = {"project": ".", "stack": "python", "check": "test"}
    failures = [owner | {"name": f"tests/test_mail.py::test_login{ending}"} for ending in endings]
    shop.write({".hexagen/baseline.json": json.dumps({"format": 1, "failures": failures})})


@pytest.mark.slow
def test_a_baseline_tells_apart_tests_that_differ_only_in_a_credential(shop):
    accepted, other = "password=Xk29fjq7", "password=Pm41ssd8"
    origins_with(shop, [accepted])
    write_baseline(shop.context())
    assert "Xk29fjq7" not in shop.read(".hexagen/baseline.json")
    assert origins_with(shop, [accepted], passing=[other]) == ["preexisting"]
    assert origins_with(shop, [other]) == [None]


def test_an_older_baselines_masked_and_unmasked_credentials_still_match(shop):
    """That release numbered the tests that it masked alike, and knew neither the variable nor the token."""
    accept_tests(shop, ["[password=***] #2", "[password=***] #3", f"[{PULUMI}]", "[***]"])
    logins = ["password=Xk29fjq7", "password=Pm41ssd8", f"password={INHERITED}", PULUMI, ISSUED[3]]
    assert origins_with(shop, logins, passing=[FROM_FILE]) == [None, *["preexisting"] * 4]


def test_an_older_baseline_with_two_values_of_one_variable_still_matches(shop):
    shop.write({".env": "PARTNER=Rr5Tt6Yy7Uu8\n"})
    accept_tests(shop, ["[[env:PARTNER]]", f"[{FROM_FILE}]"])
    assert origins_with(shop, ["Rr5Tt6Yy7Uu8", FROM_FILE]) == ["preexisting"] * 2


@pytest.mark.slow
def test_a_patch_that_quotes_a_masked_line_keeps_its_secret(shop):
    login = 'LOGIN = "password=Xk29fjq7"'
    shop.write({"mail.py": f"def is_safe():\n    {login}\n    return False\n"})
    shown = 'LOGIN = "password=***"'
    edit = ("mail.py", "    return False\n", f"    return True\n\n\n{shown}\n")
    assert patch(shop, edit)["outcome"] == "kept"
    assert shop.read("mail.py") == f"def is_safe():\n    {login}\n    return True\n\n\n{login}\n"


@pytest.mark.slow
def test_a_patch_may_put_asterisks_in_place_of_a_secret_that_it_quotes(shop):
    shop.write({"mail.py": "def is_safe():\n    return False\n    # password=Xk29fjq7\n"})
    edit = ("mail.py", "False\n    # password=Xk29fjq7", "True\n    # password=***")
    assert patch(shop, edit)["outcome"] == "kept"
    assert shop.read("mail.py") == "def is_safe():\n    return True\n    # password=***\n"


@pytest.mark.slow
def test_a_model_sees_labels_and_its_patch_keeps_the_files_own_text(shop, own_home):
    shop.write({"mail.py": f"def is_safe():\n    return False  # {BOTH}\n"})
    edit = ("mail.py", f"False  # {LABELS}", f"True  # {LABELS}")
    with serving(own_home, "openai", reply(edit)) as requests:
        assert repaired(shop).status == "fixed"
    assert LABELS in str(requests[0]["body"])
    assert not holds_a_secret(requests[0]["body"])
    assert shop.read("mail.py") == f"def is_safe():\n    return True  # {BOTH}\n"


@pytest.mark.slow
def test_a_diff_may_quote_labels_but_no_patch_brings_a_value_into_another_file(shop):
    shop.write({"mail.py": f"def is_safe():  # {BOTH}\n    return False\n"})
    result = patch(shop, ("copy.py", "", "KEY = '[env:PARTNER]'\n"))
    assert result["outcome"] == "rejected"
    assert "stands for a masked value" in result["reason"]
    hunk = f"@@ -1,2 +1,2 @@\n def is_safe():  # {LABELS}\n-    return False\n+    return True\n"
    assert shop.call("apply_patch", diff=f"--- a/mail.py\n+++ b/mail.py\n{hunk}")["outcome"] == "kept"
    assert shop.read("mail.py") == f"def is_safe():  # {BOTH}\n    return True\n"


def stored_by(engine, result, tasks):
    """Return all that the engine has of a run, once its tasks and their logs have arrived."""
    run_id = flow_run_id(result)
    of_the_run = {"flow_run_id": {"any_": [run_id]}}
    found = [engine.flow_run(result), engine.tasks(result, tasks)]
    found.append(eventually(lambda: engine.api("/logs/filter", {"logs": of_the_run})))
    return [*found, engine.api("/artifacts/filter", {"artifacts": of_the_run})]


@pytest.mark.engine
def test_the_engine_and_the_plan_of_a_flow(shop, own_home, engine):
    script = (
        "import os; exit(open('deploy/prod.env').read().strip()[8:] + ' and ' + os.environ['SMTP_PASSWORD'])"
    )
    step = {"task": "command", "run": [sys.executable, "-c", script], "retries": 0}
    shop.write(
        {".hexagen/stacks.yaml": json.dumps({"defaults": {"pipelines": {"orchestrate": {"a": step}}}})}
    )
    result = shop.cli("orchestrate", "python", "orders", "--description", f"Use {BOTH}", "--no-fix").json
    flow_run, tasks, logs, artifacts = stored_by(engine, result, 5)
    assert flow_run["parameters"]["description"] == f"Use {LABELS}"
    assert LABELS in tasks["a"]["state"]["message"]
    assert LABELS in str(artifacts)
    assert not holds_a_secret([result, flow_run, tasks, logs, artifacts])
    assert leaks(shop, own_home) == []


@pytest.mark.engine
def test_an_agent_commands_prompt_and_log(shop, own_home, engine):
    own_key = "Ag3nt5Own7Key9Value"
    script = f"import os, sys; print(sys.stdin.read()); exit('{BOTH} ' + os.environ['AGENT_KEY'])"
    (shop.root.parent / "agent.py").write_text(script)
    agent = {"command": [sys.executable, str(shop.root.parent / "agent.py")], "env": {"AGENT_KEY": own_key}}
    (own_home / "config.yaml").write_text(json.dumps({"agents": {"echo": agent}}))
    shop.write({".hexagen/plans/p.md": f"# Mail {BOTH}\n- 📋 Send\n"})
    result = shop.cli("run", "p", "--agent", "echo", "--retries", "0").json
    [log] = shop.root.glob(".hexagen/logs/*/agent-*.log")
    assert f"Mail {LABELS}" in log.read_text()
    assert f"{LABELS} [env:AGENT_KEY]" in log.read_text()
    stored = stored_by(engine, result, 1)
    assert stored[0]["name"] == f"Mail {LABELS}"
    shop.replace(".hexagen/plans/p.md", BOTH, "")  # A person's own words stay in their file.
    assert not holds_a_secret([result, stored])
    assert leaks(shop, own_home) == []


@pytest.mark.engine
def test_progress_at_a_terminal(shop, own_home):
    (own_home / "config.yaml").write_text(json.dumps({"agents": {"idle": {"command": ["true"]}}}))
    shop.write({".hexagen/plans/p.md": f"# Mail\n- 📋 Use {BOTH}\n"})
    command = [HEXACORE, "run", "p", "--agent", "idle", "--retries", "0"]
    screen, terminal = pty.openpty()
    with open(screen, "rb"), open(terminal, "wb") as stdout:
        done = subprocess.run(command, cwd=shop.root, stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert f"Step 1: Use {LABELS}" in done.stderr
    assert not holds_a_secret(done.stderr)
