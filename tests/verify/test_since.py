import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints.snapshots import take_snapshot
from tests.support.workspace import Scratch
from tests.verify.support import TAX_TEST, checkpoint, commit, files_of, kinds, origins, shop, verify

TESTS = "tests/test_shop.py"


def test_a_commit_hides_nothing_from_a_checkpoint_a_snapshot_or_an_earlier_ref(scratch):
    commit(shop(scratch)).git("tag", "-am", "One", "v1")
    scratch.write({"mine.py": "# noqa\n"})
    saved, snapshot = checkpoint(scratch), take_snapshot(scratch.context())
    scratch.replace(TESTS, TAX_TEST, "")
    assert verify(commit(scratch))["verdict"] == "verified"
    git_folder = files_of(scratch.root / ".git")
    for since in (saved, snapshot, f" {saved} "):
        result = verify(scratch, since=since)
        assert kinds(result) == ["test_removed"]
        assert result["changedFiles"] == [TESTS]
    for since in ("v1", "HEAD~1", "main^"):
        assert "test_removed" in kinds(verify(scratch, since=since))
    assert files_of(scratch.root / ".git") == git_folder


def test_since_a_change_set_covers_its_files_and_what_was_done_afterwards(scratch):
    commit(shop(scratch))
    saved = scratch.call("execute_scaffolding", sliceName="orders")["checkpointId"]
    scratch.replace(TESTS, TAX_TEST, "")
    result = verify(commit(scratch), since=saved)
    # The shop's runner collects one file, and so none of the slice's three files of tests.
    assert kinds(result) == ["test_removed", *["test_skipped"] * 3]
    assert "app/slices/orders/__init__.py" in result["changedFiles"]


@pytest.mark.parametrize("git", [False, True])
def test_with_no_git_or_no_commit_the_newest_checkpoint_is_the_base(scratch, git):
    if git:
        scratch.git("init", "-q")
    result = verify(shop(scratch))
    assert result["verdict"] == "verified"
    assert result["since"] is None
    assert "no commit or checkpoint to compare with" in result["nextActions"][0]
    checkpoint(scratch, "First")
    saved = checkpoint(scratch.write({"a.txt": ""}), "Second")
    scratch.replace(TESTS, TAX_TEST, "")
    result = verify(scratch)
    assert result["verdict"] == "suspect"
    assert result["since"] == f"checkpoint {saved} (Second)"
    assert result["changedFiles"] == [TESTS]


@pytest.mark.parametrize(
    "since",
    ["nope", "0123456789ab", "f" * 40, "--output=x", "-h", "^HEAD", "HEAD:shop.py", "a..b", "@{u}", "a\0b"],
)
def test_an_unknown_ref_or_checkpoint_is_a_clear_error(scratch, since):
    with pytest.raises(HexaCoreError, match=r"There is no checkpoint .* and the workspace is not in git"):
        verify(shop(scratch), since=since)
    with pytest.raises(HexaCoreError, match="is neither a checkpoint nor a git ref"):
        verify(commit(scratch), since=since)


def test_what_the_main_branch_gained_since_the_branch_point_is_not_this_change(scratch):
    commit(shop(scratch)).git("branch", "feature")
    scratch.replace(TESTS, TAX_TEST, f"{TAX_TEST}\n\ndef test_theirs():\n    assert tax(0) == 0\n")
    commit(scratch).git("update-ref", "refs/remotes/origin/main", "HEAD")
    scratch.git("switch", "-q", "feature")
    scratch.replace("shop.py", "a + b", "b + a")
    result = verify(commit(scratch), since="origin/main")
    assert result["verdict"] == "verified"
    assert result["changedFiles"] == ["shop.py"]
    assert result["since"].startswith("origin/main (branch point ")
    scratch.git("switch", "-q", "--orphan", "alone")
    assert "shares no history" in verify(commit(shop(scratch)), since="origin/main")["nextActions"][-1]


def test_a_workspace_in_a_sub_folder_sees_only_its_own_files(scratch):
    outer = Scratch(scratch.root.parent).write(
        {".gitignore": "runs\n", "other/test_x.py": "def test_x(): pass\n"}
    )
    shop(scratch)
    commit(outer).write({"other/test_x.py": ""})
    scratch.replace(TESTS, TAX_TEST, "")
    result = verify(scratch)
    assert result["changedFiles"] == [TESTS]
    assert result["findings"][0]["file"] == TESTS
    outer.write({".gitignore": "shop\n"}).git("rm", "-rqf", "--cached", "shop")
    assert verify(scratch)["since"] is None


@pytest.mark.parametrize(
    ("attributes", "settings"),
    [
        ("", {"core.autocrlf": "true"}),
        ("*.py text eol=crlf\n", {}),
        ("*.py filter=rot\n", {f"filter.rot.{way}": "tr a-zA-Z n-za-mN-ZA-M" for way in ("clean", "smudge")}),
    ],
)
def test_line_end_conversion_and_filters_are_no_change(scratch, attributes, settings):
    outer = Scratch(scratch.root.parent).write({".gitignore": "run*\n", ".gitattributes": attributes})
    outer.git("init", "-q")
    for setting in (*settings.items(), ("core.safecrlf", "false")):
        outer.git("config", *setting)
    commit(shop(scratch))
    for name in ("shop.py", TESTS):
        (scratch.root / name).unlink()
    scratch.git("checkout", "-q", ".")
    result = verify(scratch)
    assert result["verdict"] == "verified"
    assert result["changedFiles"] == []
    scratch.replace(TESTS, "== 10", "== 11")
    result = verify(scratch)
    assert kinds(result) == ["expectation_changed"]
    assert result["changedFiles"] == [TESTS]
    assert origins(result) == {"test_tax": "new"}


def test_the_index_can_hide_no_edit_and_a_sparse_checkout_removes_nothing(scratch):
    commit(shop(scratch).write({"far/test_far.py": "def test_far(): pass\n"}))
    scratch.git("sparse-checkout", "set", "tests", ".hexagen")
    assert verify(scratch)["changedFiles"] == []
    scratch.git("update-index", "--assume-unchanged", TESTS)
    scratch.replace(TESTS, TAX_TEST, "")
    assert scratch.git("diff") == ""
    assert kinds(verify(scratch)) == ["test_removed"]


@pytest.mark.parametrize("pinned", [False, True])
def test_a_nested_repository_is_compared_with_its_own_commit(scratch, pinned):
    commit(shop(scratch))
    inner = Scratch(scratch.root / "lib").write({"test_lib.py": "def test_lib():\n    assert 1\n"})
    inner.git("init", "-q")
    commit(inner)
    if pinned:
        commit(scratch)
    assert verify(scratch)["changedFiles"] == []
    inner.write({"test_lib.py": ""})
    if pinned:
        commit(inner)
    assert [finding["file"] for finding in verify(scratch)["findings"]] == ["lib/test_lib.py"]
