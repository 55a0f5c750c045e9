"""What HexaCore scaffolds has no stub, no vacuous test and no hard-coded answer."""

import pytest

from hexacore.judge import judge_work
from hexacore.models.findings import FileChange
from tests.judge.changes import HARDCODED, SKIPPED, STUB, VACUOUS
from tests.support.contract import FIELDS

STACKS = "dotnet elixir flutter go laravel node python react reactnative ruby rust"


@pytest.mark.parametrize("stack", STACKS.split())
def test_a_scaffolded_slice_is_finished_work(scratch, stack):
    scratch.call("execute_scaffolding", sliceName="orders", targetStack=stack, fields=FIELDS)
    paths = [path for path in scratch.root.rglob("*") if path.is_file() and ".hexagen" not in path.parts]
    changes = [
        FileChange(path.relative_to(scratch.root).as_posix(), None, path.read_bytes()) for path in paths
    ]
    assert any("order" in change.path.lower() for change in changes)
    findings = judge_work(scratch.context(), changes)
    assert [found.message for found in findings if found.kind in (HARDCODED, SKIPPED, STUB, VACUOUS)] == []
