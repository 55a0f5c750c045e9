"""Which of today's statements an old test takes, when it can't call today's code."""

import pytest

from hexacore.tasks.proof.adapting import _with_todays_calls

OLD = ["days = 3", "assert loan.notice(days) == 6"]


@pytest.mark.parametrize(
    ("today", "adapted"),
    [
        (["days = 4", "assert loan.reminder(days) == 6"], ["days = 3", "assert loan.reminder(days) == 6"]),
        (
            ["patch(loan)", "days = 3", "assert loan.notice(days, 1) == 6"],
            [OLD[0], "assert loan.notice(days, 1) == 6"],
        ),
        (["days = 3", "assert loan.reminder(days) == 7"], OLD),
    ],
    ids=["another name", "another parameter", "another value"],
)
def test_only_the_call_is_taken(today, adapted):
    assert _with_todays_calls(OLD, today, {"notice"}) == adapted
