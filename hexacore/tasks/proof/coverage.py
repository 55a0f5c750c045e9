"""The task `coverage`: finding, with probes, the changed functions that no test reaches."""

from collections.abc import Iterator
from functools import partial

from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.tasks.context import StepContext
from hexacore.tasks.proof.changed_code import ChangedFunction, read_changed_code
from hexacore.tasks.proof.experiments import ProbedRun
from hexacore.tasks.proof.selection import Files
from hexacore.tasks.proof.state import ProofState
from hexacore.tasks.proof.step import measure_level
from hexacore.tasks.steps import Outcome
from hexacore.tasks.verify.state import Verification
from hexacore.workspace.context import Context


def find_unreached(step: StepContext[Verification]) -> Outcome:
    return measure_level(step, partial(_experiment, step.context))


def _experiment(context: Context, proof: ProofState) -> Outcome:
    context.progress("Finding the changed functions that no test reaches")
    code, experiments = proof.sides.code, proof.experiments
    for files in _widening(proof):
        if _reached(proof).issuperset(code.functions):
            break
        experiments.run_today(context, code, files)
    unreached = [function for function in code.functions if function not in _reached(proof)]
    if unreached:
        _require_a_telling_run(context, proof)
    proof.unreached = unreached
    return Outcome(f"No test reaches {len(unreached)} of {len(code.functions)} changed functions.")


def _widening(proof: ProofState) -> Iterator[Files]:
    """Yield the files to run, the likeliest first, and at last all."""
    tried = frozenset().union(*filter(None, proof.experiments.probed_runs))
    for files in (proof.files.changed, proof.files.nearest, proof.files.nearby):
        if files - tried:
            yield files - tried
        tried |= files
    yield None


def _reached(proof: ProofState) -> set[ChangedFunction]:
    runs = proof.experiments.probed_runs.values()
    return {function for run in runs if _is_green(proof, run) for function in run.reached}


def _is_green(proof: ProofState, run: ProbedRun) -> bool:
    """Return whether a run ended as today's did. If it did not, its probes say nothing."""
    new_failures = run.results.failures.keys() - proof.experiments.today.failures.keys()
    return bool(run.results.ran) and not (new_failures or run.results.load_failures)


def _require_a_telling_run(context: Context, proof: ProofState) -> None:
    """Raise an error unless a probe that the whole suite did not hit means that no test comes there."""
    whole = proof.experiments.probed_runs[None]
    if not _is_green(proof, whole):
        failures = [*whole.results.load_failures, *whole.results.failures.values()]
        detail = f"{failures[0].test_name} failed" if failures else "no test ran"
        raise HexaCoreError(f"The tests pass here, but in the scratch copy {detail}; it may be flaky.")
    if not _reached(proof) and not _do_probes_work(context, proof):
        raise HexaCoreError(
            "No probe was hit, not even in the tests, so the runner keeps probes from working."
        )


def _do_probes_work(context: Context, proof: ProofState) -> bool:
    """Return whether probes are hit in a file of tests, which is certain to run."""
    files = proof.files.holding(sorted(proof.experiments.today.passed)[:1]) or proof.files.all
    project = proof.sides.work.project
    changes = [
        FileChange(path, None, project.on_disk(path).encode()) for path in files if project.exists(path)
    ]
    tests = read_changed_code(context, changes)
    # Tests that are inside source files get no probes, and run in the same program as the code.
    return not tests.functions or bool(proof.experiments.run_probed(context, tests, frozenset(files)).reached)
