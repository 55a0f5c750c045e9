"""The task `new_tests`: running today's tests on the old code, to find one that needs the change."""

from functools import partial

from hexacore.tasks.context import StepContext
from hexacore.tasks.proof.missing_tests import find_silenced_tests
from hexacore.tasks.proof.results import Results, cause_of
from hexacore.tasks.proof.selection import Files, joined
from hexacore.tasks.proof.sides import Edits
from hexacore.tasks.proof.state import ProofState
from hexacore.tasks.proof.step import measure_level
from hexacore.tasks.proof.weighing import Weighing
from hexacore.tasks.steps import Outcome
from hexacore.tasks.verify.state import Verification
from hexacore.workspace.context import Context


def run_new_tests(step: StepContext[Verification]) -> Outcome:
    return measure_level(step, partial(_experiment, step))


def _experiment(step: StepContext[Verification], proof: ProofState) -> Outcome:
    step.context.progress("Running today's tests on the old code")
    stages = [proof.experiments.narrowed(_likeliest_files(proof))]
    if step.state.request.require == "proven" and stages != [None]:
        stages.append(None)
    for files in stages:
        results = _find_fail_before(step.context, proof, files)
        find_silenced_tests(Weighing(step.state.evidence, proof), results)
        if proof.fail_before:
            break
    return Outcome(f"{len(proof.fail_before)} tests fail without the change.")


def _likeliest_files(proof: ProofState) -> Files:
    """Return the files of the tests that the change adds, edits or repairs, or else those near it."""
    experiments, files = proof.experiments, proof.files
    base = experiments.known_at_base
    repaired = files.holding(base.failures.keys() & experiments.today.passed if base else ())
    likeliest = joined(files.changed, repaired)
    return files.nearest or files.nearby if likeliest == frozenset() else likeliest


def _find_fail_before(context: Context, proof: ProofState, files: Files) -> Results:
    """Note the tests that fail on the old code, and those that can't load it. Return their first run."""
    if files == frozenset():
        return Results()
    experiments = proof.experiments
    edits, results = _run(context, proof, files)
    failing = {
        test_id for test_id, failure in results.failures.items() if cause_of(failure) != "missing_name"
    }
    recurring = _recurring(context, proof, edits, failing & experiments.today.passed)
    passing_now = experiments.run_today(context, proof.sides.code, files).results.passed
    passing_now &= experiments.today.passed - experiments.flaky
    proof.fail_before = recurring & passing_now
    proof.unloadable |= passing_now - failing - results.having("passed", "skipped")
    return results


def _recurring(context: Context, proof: ProofState, edits: Edits, failing: set[str]) -> set[str]:
    """Return the failing tests if one fails again, less those that then pass. Only its file is run again."""
    experiments = proof.experiments
    while candidates := failing - experiments.flaky:
        first = min(candidates)
        again = experiments.run(context, edits, proof.files.holding([first]))
        experiments.flaky.update(again.passed & failing)
        if again.failures.keys() & candidates:
            return candidates - experiments.flaky
        failing = failing - {first}
    return set()


def _run(context: Context, proof: ProofState, files: Files) -> tuple[Edits, Results]:
    """Run today's tests on the old code. Files that can't load it go back too, so that the others run."""
    edits = proof.sides.old_code
    results = proof.experiments.run(context, edits, files)
    broken = {failure.file for failure in results.load_failures}.intersection(proof.files.changed)
    if broken and not results.ran:
        edits = edits | {path: content for path, content in proof.sides.base.items() if path in broken}
        results = proof.experiments.run(context, edits, files)
    return edits, results
