"""From what the steps have measured to the level of proof, and to what the agent should do about it."""

from hexacore.models.proof import Proof, ProofLevel, UnreachedFunction
from hexacore.models.text import name_first
from hexacore.tasks.proof.state import ProofState
from hexacore.tasks.proof.step import why_no_experiments
from hexacore.tasks.verify.state import Verification

_LISTED, _MOST_TESTS = 5, 50


def set_level(state: Verification) -> None:
    """Put the level in the evidence, and leave a gap there if it is below the required one."""
    evidence, required = state.evidence, state.request.require
    proof = evidence.proof = _proof(state)
    advice = _advice(proof)
    if not (proof.meets(required) or state.has_red_tests):
        shortfall = f"The level of proof is `{proof.level}`, and `{required}` is required."
        evidence.gaps.append(" ".join([shortfall, *filter(None, [proof.reason]), *advice]))
    else:
        evidence.remarks += advice


def _proof(state: Verification) -> Proof:
    measured = state.proof
    code = measured.sides.code
    if state.request.base.label and not (code.is_changed or measured.sides.unread_sources):
        return Proof(level="unchanged")
    level, reason = _level(state, measured)
    return Proof(
        level=level,
        reason=reason,
        fail_before=sorted(measured.fail_before)[:_MOST_TESTS],
        unreached=[
            UnreachedFunction(file=function.file, line=function.line, name=function.name)
            for function in measured.unreached or ()
        ],
        survivors=measured.survivors,
    )


def _level(state: Verification, measured: ProofState) -> tuple[ProofLevel, str | None]:
    if measured.unreached:
        return "untested", None
    if reason := _why_unavailable(state, measured):
        return "unavailable", reason
    if measured.fail_before:
        return "proven", None
    if measured.obstacle:
        return "unavailable", measured.obstacle
    if unprobed := measured.sides.code.unprobed:
        names = name_first(unprobed, _LISTED)
        return "unavailable", f"No probe fits in {names}, and no test was seen to fail without the change."
    if not measured.unloadable:
        return "exercised", "No test was seen to fail without the change; add one that does."
    if state.request.require == "proven":
        return "exercised", "The tests can't load the old code, and noticed no mutant; make them stricter."
    return "exercised", "The tests can't load the old code; with `proven` required, mutants would try them."


def _why_unavailable(state: Verification, measured: ProofState) -> str | None:
    if reason := why_no_experiments(state):
        return reason
    if not state.request.wants_proof:
        return "It was not asked for."
    if unread := [*measured.sides.code.unreadable, *measured.sides.unread_sources]:
        return f"No probes can be put into {name_first(unread, _LISTED)}."
    if measured.unreached is None:
        return measured.obstacle or "No `coverage` step has run; see `pipelines.verify` in stacks.yaml."
    return None


def _advice(proof: Proof) -> list[str]:
    sentences = []
    if proof.unreached:
        functions = [f"`{found.name}` ({found.file}:{found.line})" for found in proof.unreached]
        sentences.append(f"No test reaches {name_first(functions, _LISTED)}; add a test for each.")
    if proof.survivors:
        faults = [f"{found.file}:{found.line} ({found.change})" for found in proof.survivors]
        sentences.append(f"No test notices a fault at {name_first(faults, _LISTED)}; add one that would.")
    return sentences
