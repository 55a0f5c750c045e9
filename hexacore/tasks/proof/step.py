"""What every step of the proof does around its experiments: see if it is due, and survive their failure."""

from collections.abc import Callable

from hexacore.models.errors import CancelledError, DeadlineError, HexaCoreError
from hexacore.tasks.context import StepContext
from hexacore.tasks.proof.state import ProofState
from hexacore.tasks.steps import Outcome
from hexacore.tasks.verify.state import Verification


def why_no_experiments(state: Verification) -> str | None:
    """Return why there is nothing to experiment with, or None if there is."""
    if state.request.base.label is None:
        return "There is nothing to compare with."
    if state.has_red_tests:
        return "The tests did not pass."
    return None if state.suites else "No tests ran."


def measure_level(step: StepContext[Verification], experiment: Callable[[ProofState], Outcome]) -> Outcome:
    """Make an experiment that sets the level of proof. If it can't be made, the level is `unavailable`."""
    state = step.state
    if not state.request.wants_proof:
        return Outcome("The proof was not asked for.", skipped=True)
    if reason := why_no_experiments(state) or state.proof.obstacle:
        return Outcome(reason, skipped=True)
    if not state.proof.sides.code.is_changed:
        return Outcome("The product's code has not changed.", skipped=True)
    try:
        return experiment(state.proof)
    except HexaCoreError as error:
        return Outcome(note_obstacle(step, error), skipped=True)


def note_obstacle(step: StepContext[Verification], error: HexaCoreError) -> str:
    """Record why an experiment has failed, and return that. A cancel is raised again."""
    if isinstance(error, CancelledError):
        raise error
    proof = step.state.proof
    if isinstance(error, DeadlineError):
        step.state.is_about_the_tree = False  # Another run may have time enough.
        proof.obstacle = proof.experiments.why_cut_off(step.context, error)
    else:
        proof.obstacle = str(error)
    return proof.obstacle
