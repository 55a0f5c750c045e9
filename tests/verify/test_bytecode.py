import os
import py_compile

import pytest

from tests.verify.support import SHOP


@pytest.mark.parametrize("mode", ["TIMESTAMP", "UNCHECKED_HASH"])
def test_old_bytecode_does_not_pass_for_a_broken_source(scratch, mode):
    scratch.write(SHOP | {"pytest.ini": "[pytest]\npythonpath = .\n"})
    source = scratch.root / "shop.py"
    py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode[mode], doraise=True)
    status = source.stat()
    scratch.replace("shop.py", "a + b", "a - b")
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    [check] = scratch.call("run_quality_assurance")["results"]
    assert [failure["testName"] for failure in check["failures"]] == ["tests/test_shop.py::test_total"]
