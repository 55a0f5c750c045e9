"""The task `mutants`: putting a few faults into the changed lines, to see whether the tests notice them."""

from functools import partial

from hexacore.models.errors import DeadlineError
from hexacore.models.proof import Survivor
from hexacore.tasks.context import StepContext
from hexacore.tasks.proof.changed_code import Mutant
from hexacore.tasks.proof.results import Results
from hexacore.tasks.proof.selection import Files, joined
from hexacore.tasks.proof.state import ProofState
from hexacore.tasks.proof.step import measure_level
from hexacore.tasks.steps import Outcome
from hexacore.tasks.verify.state import Verification
from hexacore.workspace.context import Context

# A mutant may loop for ever. Its run also has to build, which a warm suite's time does not show.
_SHORTEST_TIMEOUT_SECONDS, _TIMEOUT_SUITES = 20, 2


def run_mutants(step: StepContext[Verification]) -> Outcome:
    return measure_level(step, partial(_experiment, step))


def _experiment(step: StepContext[Verification], proof: ProofState) -> Outcome:
    can_prove = bool(proof.unloadable) and not proof.fail_before and proof.unreached == []
    if not (step.settings.when == "always" or (can_prove and step.state.request.require == "proven")):
        return Outcome("No mutants are needed.", skipped=True)
    context, experiments = step.context, proof.experiments
    files = experiments.narrowed(joined(*experiments.probed_runs) or None)
    mutants, unnoticed = proof.sides.code.mutants(), []
    for mutant in mutants:
        context.progress(f"Trying a mutant of {mutant.file}:{mutant.line}")
        results = _run(context, proof, mutant, files)
        if _has_survived(proof, results):
            unnoticed.append(mutant)
        elif not proof.fail_before and (killers := _killers(proof, results) & proof.unloadable):
            proof.fail_before = killers & _killers(proof, _run(context, proof, mutant, files))
    for mutant in unnoticed:
        if files is None or _has_survived(proof, _run(context, proof, mutant, None)):
            proof.survivors.append(Survivor(file=mutant.file, line=mutant.line, change=mutant.change))
    return Outcome(f"{len(proof.survivors)} of {len(mutants)} mutants survived.")


def _run(context: Context, proof: ProofState, mutant: Mutant, files: Files) -> Results:
    """Run the tests on a mutant. One that hangs gives no results, and is neither killed nor a survivor."""
    experiments = proof.experiments
    timeout = max(_SHORTEST_TIMEOUT_SECONDS, _TIMEOUT_SUITES * experiments.suites_seconds)
    try:
        return experiments.run(context.within(timeout), {mutant.file: mutant.content}, files)
    except DeadlineError:
        experiments.within_budget(context).raise_if_stopped()
        return Results()


def _killers(proof: ProofState, results: Results) -> set[str]:
    return (results.failures.keys() & proof.experiments.today.passed) - proof.experiments.flaky


def _has_survived(proof: ProofState, results: Results) -> bool:
    return bool(results.ran) and not (results.load_failures or _killers(proof, results))
