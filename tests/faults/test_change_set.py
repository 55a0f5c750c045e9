"""Any change set on any tree: it is applied exactly or not at all, and rolls back exactly."""

import errno
import os
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from hexacore.models.errors import HexaCoreError
from hexacore.tasks.rollback.undo import rollback
from hexacore.workspace.checkpoints import changes
from hexacore.workspace.checkpoints.files import FileContent, put_file
from tests.support.workspace import Scratch

# Few names, so that files, folders and links often take each other's places.
PATHS = st.lists(st.sampled_from(["a", "b", "é [x]\n"]), min_size=1, max_size=3).map("/".join)
CONTENTS = st.sampled_from([b"", b"text\r\n", b"\xef\xbb\xbf\0\xff"])
FILES = st.builds(FileContent, CONTENTS, st.sampled_from([0o644, 0o755, 0o400])) | st.builds(
    FileContent, st.sampled_from([b"a", b"nowhere", b"../outside"]), st.just(0), st.just(True)
)
TEXT = FileContent(b"text", 0o644)


def is_possible(files):
    return not any(other.startswith(f"{name}/") for name in files for other in files)


def on_disk(scratch):
    """Without the folders, each of which must hold something."""
    tree = scratch.tree()
    folders = {name for name, (content, _) in tree.items() if content is False}
    assert all(any(name.startswith(f"{folder}/") for name in tree) for folder in folders)
    return {
        name: FileContent(content.encode(), 0, link=True)
        if isinstance(content, str)
        else FileContent(content, mode)
        for name, (content, mode) in tree.items()
        if name not in folders
    }


def is_behind_a_link(name, files):
    return any(file.link and name.startswith(f"{link}/") for link, file in files.items())


def failing_at(number):
    calls = count()

    def put(path, file, last_check):
        if next(calls) == number:
            raise InterruptedError
        put_file(path, file, last_check)

    return put


@pytest.mark.slow
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    old=st.dictionaries(PATHS, FILES, max_size=4).filter(is_possible),
    wanted=st.dictionaries(PATHS, st.none() | FILES, min_size=1, max_size=5),
    failure=st.integers(0, 7),
    has_hard_links=st.booleans(),
)
@example(old={"a": TEXT}, wanted={"a": None, "a/a": TEXT, "b": TEXT}, failure=2, has_hard_links=True)
@example(old={"a/a": TEXT}, wanted={"a/a": None, "a": TEXT, "b": TEXT}, failure=2, has_hard_links=True)
@example(old={}, wanted={"a/a": TEXT, "a": TEXT}, failure=7, has_hard_links=True)
def test_a_change_set_is_exact_or_absent_and_rolls_back(old, wanted, failure, has_hard_links):
    new = {name: file for name, file in (old | wanted).items() if file}
    link = os.link if has_hard_links else mock.Mock(side_effect=OSError(errno.EXDEV, "Another device"))
    with tempfile.TemporaryDirectory() as folder:
        scratch, outside = Scratch(Path(folder).resolve() / "shop"), Path(folder, "outside")
        for path in (scratch.root, outside):
            path.mkdir()
        for name, file in old.items():
            put_file(scratch.root / name, file)
        # Through a link that stays, a path means another file.
        assume(
            not any(
                is_behind_a_link(name, {kept: old[kept] for kept in old.keys() - wanted}) for name in wanted
            )
        )
        vacated = {str(parent) for name in wanted for parent in Path(name).parents[:-1]}
        checkpoint = None
        try:
            with (
                mock.patch.object(changes, "put_file", failing_at(failure)),
                mock.patch.object(os, "link", link),
                changes.changing(scratch.context()) as change_set,
            ):
                for name, file in wanted.items():
                    change_set.put(name, file)
                with suppress(InterruptedError):
                    checkpoint = change_set.commit("Any", vacates=vacated)
        except HexaCoreError:
            assert not is_possible(new)
        assert on_disk(scratch) == (new if checkpoint else old)
        if checkpoint:
            undo = rollback(scratch.context(), checkpoint, force=False, paths=None, dry_run=False)
            assert on_disk(scratch) == old
            rollback(scratch.context(), undo.checkpoint_id, force=False, paths=None, dry_run=False)
            assert on_disk(scratch) == new
        assert os.listdir(outside) == []
