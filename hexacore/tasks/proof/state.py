"""What the steps of the proof share, and what they have measured."""

from dataclasses import dataclass, field
from functools import cached_property

from hexacore.models.proof import Survivor
from hexacore.tasks.proof.changed_code import ChangedFunction
from hexacore.tasks.proof.experiments import Experiments
from hexacore.tasks.proof.selection import FileFinder
from hexacore.tasks.proof.sides import Sides


@dataclass
class ProofState:
    sides: Sides
    experiments: Experiments
    unreached: list[ChangedFunction] | None = None
    """None until the probes have shown it."""
    fail_before: set[str] = field(default_factory=set)
    """The tests that pass now and fail on the old code, or that can't load it and kill a mutant."""
    unloadable: set[str] = field(default_factory=set)
    """The tests that pass now and can't load the old code."""
    survivors: list[Survivor] = field(default_factory=list)
    obstacle: str | None = None
    """Why an experiment could not be made. No further one is tried."""

    @cached_property
    def files(self) -> FileFinder:
        return FileFinder(self.sides)
