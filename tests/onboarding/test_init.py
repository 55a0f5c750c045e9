import json
import os
import pty
import subprocess
import sys

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.setup.doctor import examine
from tests.onboarding.support import commit_all, init, proposal
from tests.support.toolchains import require_program
from tests.support.workspace import HEXACORE

REPOSITORY = {
    ".gitignore": "__pycache__/\n",
    "pyproject.toml": "[tool.uv]\n",
    "shop/modules/orders/domain/order.py": "from shop.modules.users.adapters import db\n",
    "shop/modules/orders/adapters/db.py": "",
    "shop/modules/users/domain/user.py": "",
    "shop/modules/users/adapters/db.py": "",
    "tests/test_shop.py": "def test_old():\n    assert False\n\n\ndef test_fine():\n    assert True\n",
    "website/package.json": '{"dependencies": {"@docusaurus/core": "3"}}',
    "website/src/index.js": "",
}


@pytest.fixture
def repository(scratch):
    commit_all(scratch.write(REPOSITORY))
    return scratch


def status(scratch):
    return scratch.git("status", "--porcelain", "--untracked-files=all")


def test_piped_without_yes_it_proposes_and_writes_nothing(repository):
    output = repository.cli("init", "--client", "claude", stdin="y\n")
    result = output.json
    assert output.code == 0
    assert result["applied"] is False
    assert result["baseline"] == "proposed"
    assert result["projects"] == [{"dir": ".", "stack": "python", "manager": "uv"}]
    assert result["leftOut"] == [{"dir": "website", "reason": "the docs site"}]
    assert result["layout"] == ["shop/modules/{slice}/**"]
    assert result["checks"][0]["command"].startswith("python -m pytest")
    assert status(repository) == ""
    assert (repository.root / ".hexagen").exists() is False


@pytest.mark.parametrize(("answer", "is_written"), [("y\n", True), ("\n", False), ("\x04", False)])
def test_at_a_terminal_it_asks(repository, answer, is_written):
    ours, theirs = pty.openpty()
    os.write(ours, answer.encode())
    subprocess.run(
        [HEXACORE, "init", "--no-baseline"],
        cwd=repository.root,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        check=True,
    )
    screen = b""
    while b"[y/N]" not in screen:
        screen += os.read(ours, 100_000)
    os.close(ours)
    os.close(theirs)
    assert b"Not a project: website is the docs site" in screen
    assert (repository.root / "hexacore.json").exists() == is_written


def test_it_is_one_checkpoint_and_the_same_when_run_twice(repository):
    result = init(repository, clients=("claude",), hooks=True, baseline=True)
    assert "test_old" in repository.read(".hexagen/baseline.json")
    audit = repository.call("check_architecture")
    assert audit["passed"] is True
    assert audit["baselinedCount"] == 1
    assert audit["filesInLayers"]["infrastructure"] == 2
    assert {check.dir for check in examine(repository.context(), {}).checks} == {"."}

    commit_all(repository)
    repository.replace("tests/test_shop.py", "assert True", "assert False")
    again = init(repository, clients=("claude",), hooks=True, baseline=True)
    assert again["checkpointId"] is None
    assert again["files"] == []
    assert status(repository) == " M tests/test_shop.py\n"

    assert [checkpoint["id"] for checkpoint in repository.call("list_checkpoints")["checkpoints"]] == [
        result["checkpointId"]
    ]
    assert repository.call("rollback_changes", checkpointId=result["checkpointId"])["applied"]
    assert {name for name, (content, _) in repository.tree().items() if content is not False} == set(
        REPOSITORY
    )
    assert not any(
        (repository.root / ".hexagen" / name).exists() for name in ("stacks.yaml", "baseline.json")
    )


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_settings_that_exist_keep_every_byte(repository, start, end):
    files = {
        "hexacore.json": b'{\n\t// ours\n\t"architecture": {\n\t\t"maxFileLines": 400 // long\n\t}\n}\n',
        ".hexagen/stacks.yaml": b"# ours\nprojects:  # folders\n    .:\n        env: {A: 1}  # why\n",
    }
    files = {name: start + text.replace(b"\n", end) for name, text in files.items()}
    assert init(repository.write(files))["layout"] == ["shop/modules/{slice}/**"]
    for name, before in files.items():
        after = (repository.root / name).read_bytes()
        remaining = iter(after)
        assert after != before
        assert all(byte in remaining for byte in before)
        assert after.count(b"\n") == after.count(end)
    assert init(repository)["checkpointId"] is None


@pytest.mark.parametrize(
    "text", ["", "# nothing", "projects:", "projects: {}  # none\n", "stacks: {}\n...\n"]
)
def test_any_stacks_file_can_be_added_to(repository, text):
    init(repository.write({".hexagen/stacks.yaml": text}))
    assert proposal(repository)["leftOut"] == []
    assert "#" not in text or text[text.index("#") :].strip() in repository.read(".hexagen/stacks.yaml")


def test_local_leaves_git_status_clean_and_tracked_files_alone(repository):
    commit_all(repository.write({".mcp.json": "{}"}))
    result = init(repository, clients=("claude", "cursor"), hooks=True, local=True, baseline=True)
    assert "claude mcp add" in " ".join(result["nextActions"])
    assert sys.prefix in repository.read(".claude/settings.local.json")
    repository.call("record_handoff", summary="Half way")
    repository.call("create_plan", title="Refunds", steps=["Design"])
    assert init(repository, clients=("codex",))["local"]
    assert (repository.root / ".codex/config.toml").exists()
    assert status(repository) == ""
    adr = repository.call("record_decision", title="Cents", context="a", decision="b", consequences="c")
    assert status(repository) == f"?? {adr['file']}\n"


def test_local_lasts_without_a_project_and_yields_to_an_exception_in_gitignore(scratch):
    commit_all(scratch.write({".gitignore": ".vscode/*\n!.vscode/mcp.json\n"}))
    result = init(scratch, clients=("claude", "vscode"), local=True)
    assert [file["path"] for file in result["files"]] == [".mcp.json"]
    assert ".vscode/mcp.json" in " ".join(result["nextActions"])
    assert init(scratch, clients=("cursor",))["local"] is True
    assert status(scratch) == ""


def test_local_works_below_the_repository_s_root_and_ends_with_its_rollback(scratch):
    commit_all(scratch.write({f"a [b]/{name}": text for name, text in REPOSITORY.items()}))
    inner = type(scratch)(scratch.root / "a [b]")
    result = init(inner, local=True)
    assert status(scratch) == ""
    inner.call("rollback_changes", checkpointId=result["checkpointId"])
    init(inner)
    assert "hexacore.json" in status(scratch)
    assert "stacks.yaml" in status(scratch)


@pytest.mark.parametrize(
    ("files", "managers"),
    [
        ({"api/pyproject.toml": "[tool.poetry]\n", "docs/requirements.txt": ""}, {"api": "poetry"}),
        ({"package.json": "{}", "yarn.lock": ""}, {".": "yarn"}),
        ({"requirements.txt": "", "src/setup.py": "", "tests/test_a.py": ""}, {".": None}),
        (
            {
                "package.json": "{}",
                "pnpm-workspace.yaml": "packages: [apps/*]",
                "apps/web/package.json": "{}",
                "apps/docs/package.json": "{}",
            },
            dict.fromkeys((".", "apps/web"), "pnpm (workspace in .)"),
        ),
        (
            {"go.mod": "module a", "website/package.json": "{}", "website/docusaurus.config.ts": ""},
            {".": None},
        ),
        ({"pyproject.toml": "", "site/go.mod": "module site", "site/hugo.toml": ""}, {".": None}),
        ({"docs/go.mod": "module docs", "docs/a_test.go": "package a"}, {"docs": None}),
    ],
)
def test_projects_and_their_managers(scratch, files, managers):
    assert {
        project["dir"]: project["manager"] for project in proposal(scratch.write(files))["projects"]
    } == managers


def test_plug_and_play_tools_are_started_by_yarn(scratch):
    manifest = json.dumps({"scripts": {"test": "vitest"}, "packageManager": "yarn@4.1.0"})
    init(scratch.write({"package.json": manifest, ".pnp.cjs": ""}))
    assert examine(scratch.context(), {}).checks[0].command.startswith("yarn run --binaries-only vitest run")


@pytest.mark.parametrize(
    ("paths", "layout"),
    [
        ("src/api/user/userRouter src/api/pet/petRouter src/common/a/b src/index", "src/api/{slice}/**"),
        ("src/domain/model src/adapters/orm src/entrypoints/app", "src/{layer}/**"),
        ("src/domain/a/x src/domain/b/x src/infra/a/x src/infra/b/x", "src/{layer}/{slice}/**"),
        ("a/m/domain/x a/n/domain/x b/m/domain/x b/n/domain/x", "*/{slice}/**"),
        ("src/features/a/x src/features/b/x", None),
        ("index", None),
    ],
)
def test_the_layout_describes_the_folders(scratch, paths, layout):
    scratch.write({"package.json": "{}", **{f"{path}.ts": "" for path in paths.split()}})
    assert proposal(scratch)["layout"] == (layout and [layout])


def test_a_damaged_file_is_named_and_nothing_is_written(repository):
    repository.write({".vscode/mcp.json": '{"servers": {'})
    with pytest.raises(HexaCoreError, match=r"\.vscode/mcp\.json:1:\d+: not valid JSON"):
        init(repository, clients=("vscode",))
    assert status(repository) == "?? .vscode/mcp.json\n"


@pytest.mark.toolchain
def test_doctor_shows_the_command_that_a_check_runs(scratch):
    require_program("go")
    scratch.write({"go.mod": "module shop\n", "a.go": "package a\n"})
    commands = {check.check: check.command for check in examine(scratch.context(), {}).checks}
    assert commands["test"] == "go test -mod=readonly -json -count=1 ./..."
    assert commands["lint"] == scratch.call("run_quality_assurance", checks=["lint"])["results"][0]["command"]
