"""How edits and diffs are read, and what becomes of bad ones."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexacore.models.errors import HexaCoreError
from hexacore.models.fixes import Edit
from hexacore.parsers.splicing import EditableText
from hexacore.tasks.fix.patches import changes_from
from hexacore.tasks.fix.refusals import RejectedError
from hexacore.workspace.projects import choose_project
from tests.fix.support import FIX, PRICING, SHOP, as_edits, patch, runs_of

BOM = b"\xef\xbb\xbf"
DIFF = "--- a/f.py\n+++ b/f.py\n@@ -1,3 +1,4 @@\n a\n-b\n+x\n+y\n c\n"


def drafted(scratch, *edits, diff=None, cwd=None):
    workspace = scratch.context().workspace
    project = choose_project(workspace, "python", cwd, "cwd")
    patch = diff or [Edit(**edit) for edit in as_edits(*edits)]
    return {change.path: change.after for change in changes_from(workspace, project, patch)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\nc\n", b"a\nx\ny\nc\n"),
        (BOM + b"a\r\nb\r\nc\r\n", BOM + b"a\r\nx\r\ny\r\nc\r\n"),
        (b"a\nb\r\nc\n# caf\xe9\r\n", b"a\nx\r\ny\r\nc\n# caf\xe9\r\n"),
        (b"moved\ndown\na\nb\nc\n", b"moved\ndown\na\nx\ny\nc\n"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_patch_keeps_the_mark_the_line_ends_and_all_other_bytes(scratch, before, after, line_end):
    scratch.write({"f.py": before})
    edit = ("f.py", "a\nb\nc".replace("\n", line_end), "a\nx\ny\nc".replace("\n", line_end))
    assert drafted(scratch, edit) == {"f.py": after}
    assert drafted(scratch, diff=DIFF.replace("\n", line_end)) == {"f.py": after}
    assert drafted(scratch, diff=DIFF.replace("\n a", "\n \ufeffa")) == {"f.py": after}


@given(st.text("ab\n"), st.text("ab\n"), st.text("ab\n"), st.text("ab\n"))
def test_a_crlf_file_is_patched_as_its_lf_twin(head, old, new, tail):
    def saved(text):
        return BOM + f"\n{text}".replace("\n", "\r\n").encode()

    assert EditableText(saved(head + old + tail)).replaced(len(head) + 1, old, new).content == saved(
        head + new + tail
    )


def test_gits_own_diff_creates_deletes_renames_and_ends_without_a_newline(scratch):
    long = "".join(f"line {number}\n" for number in range(40))
    scratch.write(
        {"old.py": long, "gone.py": "bye\n", "año nuevo.py": "-- a\nlast", "same.py": "x = 1\n" * 9}
    )
    scratch.git("init", "-q")
    scratch.git("add", "-A")
    scratch.git("commit", "-qm", "Start")
    wanted = {
        "new.py": long.replace("line 2\n", "").replace("line 35", "changed").encode(),
        "año nuevo.py": b"++ b\nlast\nmore",
        "pkg/made.py": b"hi\n",
        "pkg/empty.py": b"",
        "moved.py": b"x = 1\n" * 9,
    }
    scratch.git("rm", "-q", "old.py", "gone.py", "same.py")
    scratch.write(wanted).git("add", "-A")
    diff = scratch.git("diff", "--cached")
    scratch.git("reset", "-q", "--hard")
    assert drafted(scratch, diff=diff) == wanted | {"old.py": None, "gone.py": None, "same.py": None}


@pytest.mark.parametrize(
    ("diff", "reason"),
    [
        ("I would change b to x.", "not a unified diff"),
        (DIFF[:-7], "cut off"),
        (f"```diff\n{DIFF}```\n", "code fences"),
        (DIFF + "+z\n", "more lines than"),
        (DIFF.replace("-b", "-q"), "does not fit"),
        (DIFF.replace("a/f.py", r'"a/\u4e2d.py"'), "an escape that git does not write"),
        (DIFF.replace("f.py", "../f.py"), "outside the workspace"),
        ("--- a/f.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "only a part"),
        ("--- /dev/null\n+++ b/f.py\n@@ -0,0 +1 @@\n+a\n", "exists already"),
        ("diff --git a/f.py b/f.py\nold mode 100644\nnew mode 100755\n", "links or modes"),
    ],
)
def test_a_bad_diff_says_why(scratch, diff, reason):
    with pytest.raises(RejectedError, match=reason):
        drafted(scratch.write({"f.py": "a\nb\nc\n"}), diff=diff)


def test_a_hunk_that_ends_the_file_does_not_fit_the_start_of_a_longer_line(scratch):
    end = "\n\\ No newline at end of file\n"
    diff = f"--- a/f.py\n+++ b/f.py\n@@ -1 +1 @@\n-x = 1{end}+x = 2{end}"
    assert drafted(scratch.write({"f.py": b"x = 100\nx = 1"}), diff=diff) == {"f.py": b"x = 100\nx = 2"}
    with pytest.raises(RejectedError, match="does not fit"):
        drafted(scratch.write({"f.py": "x = 100\n"}), diff=diff)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ((PRICING, "cents", "x"), "more than once"),
        ((PRICING, "no such text", "x"), "is not in shop/pricing.py"),
        ((PRICING, "", "x = 1\n"), "exists already"),
        (("shop/absent.py", "x", "y"), "no file shop/absent.py"),
        (("../outside.py", "", "x"), "outside the workspace"),
        (("shop/out/x.py", "", "x"), "outside the workspace"),
        (("shop/twin.py", "== 90", "== 110"), "edited openly"),
        (("shop", "", "x"), "not a file"),
        (("shop/cart.py/x.py", "", "x"), "where a folder belongs"),
        ((".git/hooks/pre-commit", "", "x"), "git's own"),
        ((".env", "KEY", "x"), "holds keys"),
        (("build/copy.py", "", "x"), "git ignores"),
        ((".venv/lib/pytest.py", "", "x"), "git ignores"),
        (("shop/wide.py", "x", "y"), "not UTF-8"),
        (("shop/a\0b.py", "", "y"), "NUL"),
    ],
)
def test_a_bad_edit_is_a_failed_attempt_and_changes_nothing(shop, edit, reason):
    shop.write({".gitignore": "build/\n", ".env": "KEY=1\n", "shop/wide.py": "x = 1".encode("utf-16")})
    os.symlink(shop.root.parent, shop.root / "shop/out")
    os.symlink("../tests/test_cart.py", shop.root / "shop/twin.py")
    before = shop.tree()
    result = patch(shop, FIX, edit)
    assert result["outcome"] == "rejected"
    assert result["state"] == "failed"
    assert result["success"] is False
    assert reason in result["reason"]
    assert shop.tree() == before
    assert os.listdir(shop.root.parent) == ["shop"]
    assert reason == "where a folder belongs" or runs_of(shop) == 0


def test_a_path_may_count_from_the_project(scratch):
    scratch.write({f"api/{name}": text for name, text in SHOP.items()})
    assert list(drafted(scratch, FIX, ("shop/new.py", "", "x\n"), cwd="api")) == [
        "api/shop/pricing.py",
        "api/shop/new.py",
    ]
    assert list(drafted(scratch, (f"api/{PRICING}", *FIX[1:]), cwd="api")) == ["api/shop/pricing.py"]


@pytest.mark.parametrize("arguments", [{}, {"diff": DIFF, "edits": as_edits(FIX)}])
def test_a_call_needs_edits_or_a_diff(shop, arguments):
    with pytest.raises(HexaCoreError, match="either edits or diff"):
        shop.call("apply_patch", **arguments)
