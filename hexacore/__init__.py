"""HexaCore makes a coding agent's work compliant, verified, reversible and remembered."""

__version__ = "0.1.0"
__all__ = ["HexaCoreError", "Outcome", "StepContext", "create_server"]

# Not `typing`'s, whose import would cost more than all the rest of this module.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hexacore.embedding import create_server
    from hexacore.models.errors import HexaCoreError
    from hexacore.tasks.context import StepContext
    from hexacore.tasks.steps import Outcome

_MODULES = {
    "create_server": "hexacore.embedding",
    "HexaCoreError": "hexacore.models.errors",
    "StepContext": "hexacore.tasks.context",
    "Outcome": "hexacore.tasks.steps",
}


def __getattr__(name: str) -> object:
    """Import a public name on first use, so that importing `hexacore` loads nothing else."""
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module 'hexacore' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
