"""The argument of `verify_work` that accepts a finding, with the reason why the change is right.

It is not in `verification`, so that the server starts without loading that.
"""

from typing import Annotated

from pydantic import StringConstraints

from hexacore.models.base import Strict

LONGEST_REASON = 2000


class Acknowledge(Strict):
    id: Annotated[str, StringConstraints(strip_whitespace=True)]
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_REASON)]
