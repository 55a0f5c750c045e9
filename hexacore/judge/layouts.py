"""Whether other settings of the audit leave code unchecked that the earlier ones placed."""

from collections.abc import Iterator

from hexacore.audit.inventory import Inventory
from hexacore.audit.settings import Architecture
from hexacore.judge.project_view import ProjectView
from hexacore.languages.base.resolver import Slice
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.projects import detect_projects


def misplacings(around: ProjectView, old: Architecture, new: Architecture) -> Iterator[str]:
    """A layout that only gains a pattern can do it too, as the first match wins."""
    if (old.layout, old.layers) == (new.layout, new.layers):
        return
    try:
        projects = detect_projects(around.workspace, around.files, strict=False)
    except HexaCoreError:
        projects = []
    stacks = list(around.catalog.stacks.values())
    earlier, later = (Inventory(around.files, projects, stacks, one) for one in (old, new))
    origins: dict[Slice, Slice] = {}
    for path, source in earlier.sources.items():
        if source.test or source.left_out or (was := earlier.place(path)) is None:
            continue
        if (now := later.place(path)) is None:
            yield f"The audit's `layout` no longer places {path}"
        elif was.layer and not now.layer:
            yield f"The audit no longer takes {path} for part of a layer"
        elif (other := origins.setdefault(now.slice, was.slice)).name != was.slice.name:
            yield f"The audit's `layout` now makes one slice of `{other.name}` and `{was.slice.name}`"
        else:
            continue
        return


def reorderings(old: Architecture, new: Architecture) -> Iterator[str]:
    was, now = ({glob: at for at, rank in enumerate(one.order) for glob in rank} for one in (old, new))
    yield from (f"The audit's `order` lost `{glob}`" for glob in was if glob not in now)
    kept = [glob for glob in was if glob in now]
    freed = ((low, high) for low in kept for high in kept if was[low] < was[high] and now[low] >= now[high])
    if pair := next(freed, None):
        yield f"The audit's `order` now lets `{pair[0]}` use `{pair[1]}`"
