"""The `scaffold` part of a language: what a stack's templates know about the project they write into.

A language's `scaffold.py` defines `host_facts`. It only reads, and runs none of the project's programs. It
raises `HexaCoreError` for a project that can't take a slice. Users' templates see the variables too, so their
names are public.
"""

from collections.abc import Callable
from typing import Any

from hexacore.languages.base.project import Host

HostFacts = Callable[[Host], dict[str, Any]]
"""Return the template variables for a project, which may not exist yet (`host.is_new`)."""
