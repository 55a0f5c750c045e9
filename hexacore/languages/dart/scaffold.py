"""Template variables for Dart: the package's name, and whether it uses Flutter."""

import re
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.dart.project import declared_dependencies, read_pubspec
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.structured import table


def host_facts(host: Host) -> dict[str, Any]:
    if host.is_new:
        return {"package_name": "", "flutter": True, "test_package": "flutter_test"}
    pubspec = read_pubspec(host)
    name = pubspec.get("name")
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise HexaCoreError("pubspec.yaml has no valid `name`; give the package one such as `shop`.")
    declared = declared_dependencies(pubspec)
    return {
        "package_name": name,
        "flutter": "flutter" in table(pubspec, "dependencies"),
        "test_package": next((name for name in ("flutter_test", "test") if name in declared), None),
    }
