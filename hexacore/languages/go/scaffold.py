"""Template variables for Go: the module's path, its language version, and gofmt's layout rules."""

from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.go import gofmt
from hexacore.languages.go.project import language_version, module_path
from hexacore.models.errors import HexaCoreError

_NEW_HOST_VERSION = (1, 22)


def host_facts(host: Host) -> dict[str, Any]:
    module = module_path(host)
    if not module and not host.is_new:
        raise HexaCoreError("go.mod names no module; add a line such as `module example.com/shop`.")
    version = _NEW_HOST_VERSION if host.is_new else language_version(host)
    has_old_mux = host.search("go.mod", r"^[^/\n]*\bhttpmuxgo121=1")
    return {
        "module_path": module,
        "any": "any" if version >= (1, 18) else "interface{}",
        "method_patterns": version >= (1, 22) and not has_old_mux,
        "gofmt": gofmt,
    }
