"""An old violation stays old while its file is shortened, renamed or split."""

import pytest

from tests.verify.support import commit, shop, verify

DOMAIN = "app/slices/orders/domain"
BREACH = "from app.slices.orders.infrastructure import db\n"


def lines(start, end):
    return "".join(f"RATE_{number} = {number}\n" for number in range(start, end))


@pytest.fixture
def project(scratch):
    files = {
        "app/slices/orders/infrastructure/db.py": lines(2000, 2010),
        f"{DOMAIN}/long.py": lines(0, 700),
        f"{DOMAIN}/leaky.py": BREACH + lines(1000, 1010),
        "app/loose.py": lines(3000, 3400),
    }
    return commit(shop(scratch).write(files))


def new_errors(project, files):
    for path in [path for path, text in files.items() if text is None]:
        (project.root / path).unlink()
    project.write({path: text for path, text in files.items() if text is not None})
    result = verify(project, proof=False)
    new = [found["file"] for found in result["architectureViolations"] if found.get("origin") == "new"]
    assert result["verdict"] == ("red" if new else "verified")
    return new


LONG, OTHER = f"{DOMAIN}/long.py", f"{DOMAIN}/other.py"
NO_WORSE = {
    "shorter": {LONG: lines(0, 600)},
    "renamed and shorter": {LONG: None, OTHER: lines(0, 600) + "NEW = 1\n"},
    "split in two long halves": {LONG: lines(0, 350), OTHER: lines(350, 700)},
    "made a package": {LONG: None, f"{DOMAIN}/long/__init__.py": lines(0, 300), OTHER: lines(300, 690)},
    "moved into a slice and shorter": {"app/loose.py": None, OTHER: lines(3000, 3300)},
    "an import's file renamed and edited": {f"{DOMAIN}/leaky.py": None, OTHER: BREACH + lines(1000, 1008)},
    "an import's target renamed and edited": {
        "app/slices/orders/infrastructure/db.py": None,
        "app/slices/orders/infrastructure/sql.py": lines(2000, 2008),
        f"{DOMAIN}/leaky.py": BREACH.replace("db", "sql") + lines(1000, 1010),
    },
}
WORSE = {
    "a new long file beside a shortened one": {LONG: lines(0, 600), OTHER: lines(5000, 5300)},
    "a copy": {OTHER: lines(0, 300)},
    "mostly new lines": {LONG: lines(100, 700), OTHER: lines(0, 100) + lines(5000, 5200)},
    "a new import in a part": {LONG: lines(0, 600), OTHER: BREACH + lines(600, 700)},
}


@pytest.mark.parametrize("files", NO_WORSE.values(), ids=NO_WORSE)
def test_a_violation_that_got_no_worse_is_not_new(project, files):
    assert new_errors(project, files) == []


@pytest.mark.parametrize("files", WORSE.values(), ids=WORSE)
def test_a_new_file_answers_for_what_it_did_not_inherit(project, files):
    assert new_errors(project, files) == [OTHER]
