"""Template variables for Rust: the crate that gets a slice, its libraries, and rustfmt's layout rules."""

import posixpath
import re
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.rust.cargo import CargoPackage
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.structured import table

_RUSTFMT_SETTINGS = ("rustfmt.toml", ".rustfmt.toml")
_NEWEST_AXUM = (0, 8)
_OLDEST_AXUM = (0, 7)
_MAX_WIDTH = 100
_ARGUMENTS_WIDTH = 60
_LITERAL_WIDTH = 18
_STEP = "    "


def host_facts(host: Host) -> dict[str, Any]:
    package = _package(host)
    crate_root = _crate_root(host, package)
    source = host.read(crate_root)
    _require_room(host, package, crate_root, source)
    slices = posixpath.join(posixpath.dirname(crate_root), "slices")
    owners = [package, package.workspace] if package.workspace else [package]
    lints_docs = any(owner.sets_lint("missing[_-]docs.*") for owner in owners)
    return {
        "crate_root": crate_root,
        "edition": package.edition,
        "slices_dir": slices,
        "slices_module": f"{slices}.rs" if host.exists(f"{slices}.rs") else f"{slices}/mod.rs",
        "slices_are_private": bool(re.search(r"^(pub\(\w+\) )?mod slices;", source, re.MULTILINE)),
        "has_block_comment": bool(re.search(r"^\s*/\*(?!.*\*/)", source, re.MULTILINE)),
        "needs_docs": lints_docs or "missing_docs" in source,
        "in_workspace": package.workspace is not None,
        "has_own_style": any(host.exists(owner.path(name)) for owner in owners for name in _RUSTFMT_SETTINGS),
        # Templates lay out their code with these, as they must work without Rust installed.
        "rustfmt": SimpleNamespace(call=call, literal=literal),
        **_libraries(package),
    }


def _package(host: Host) -> CargoPackage:
    package = CargoPackage(host, ".")
    if host.is_new or "package" in package.data:
        return package
    if len(members := package.members) == 1:
        return CargoPackage(host, members[0])
    if not members:
        raise HexaCoreError("Cargo.toml has no package or member; name a new crate's folder with targetDir.")
    raise HexaCoreError(
        f"Cargo.toml is a workspace with no code; choose one of its members ({', '.join(members)}) "
        "with targetDir."
    )


def _crate_root(host: Host, package: CargoPackage) -> str:
    """Return the file that declares `slices` already, else the library, else a binary in src/."""
    binaries = [root for root in package.targets("bin") if posixpath.dirname(root) == package.path("src")]
    roots = [*filter(None, [package.library]), *binaries]
    declaring = [root for root in roots if host.search(root, r"^\s*(?:pub\S*\s+)?mod\s+slices\b")]
    return next(iter(declaring or roots), package.path("src/lib.rs"))


def _require_room(host: Host, package: CargoPackage, crate_root: str, source: str) -> None:
    """Refuse a crate that can't take a slice."""
    library = table(package.data, "lib")
    if not host.is_new and package.edition == "2015":
        problem = 'is of the 2015 edition; set `edition` to "2018" or later in Cargo.toml'
    elif library.get("proc-macro") or library.get("proc_macro"):
        problem = "is a procedural macro, which can export no module; choose another crate with targetDir"
    elif re.search(r"^#!\[no_std\]", source, re.MULTILINE):
        problem = "is `no_std`, and a slice needs the standard library; choose another crate with targetDir"
    elif re.search(r"^\s*(pub\S*\s+)?mod\s+slices\s*\{", source, re.MULTILINE):
        problem = "has an inline `mod slices { … }`; move its body to slices/mod.rs"
    elif posixpath.dirname(crate_root) != package.path("src"):
        problem = "has its root outside src/, where slices are kept; move it there"
    else:
        return
    raise HexaCoreError(f"The crate of {crate_root} {problem}.")


def _libraries(package: CargoPackage) -> dict[str, Any]:
    axum, serde, uuid = map(package.dependency, ("axum", "serde", "uuid"))
    derives = bool(serde and serde.has("derive") and serde.has("default", "std", "alloc"))
    version = (package.version_of("axum", axum) or _NEWEST_AXUM) if axum else (0, 0)
    has_json = bool(axum and axum.has("default", "json") and (derives or package.dependency("serde_json")))
    return {
        "axum": has_json and version >= _OLDEST_AXUM,
        "has_axum": axum is not None,
        "id_segment": "{id}" if version >= _NEWEST_AXUM else ":id",
        "serde": derives,
        "clock": _clock(package),
        "uuid": bool(uuid and uuid.has("v4")),
    }


def _clock(package: CargoPackage) -> str | None:
    """Return the package's library for dates, if it has the features that a slice needs."""
    chrono, time = package.dependency("chrono"), package.dependency("time")
    if chrono and chrono.has("default", "alloc", "std", "clock", "now"):
        return "chrono"
    both = ("serde-human-readable", "serde-well-known")
    return "time" if time and time.has("parsing", *both) and time.has("formatting", *both) else None


def call(opening: str, arguments: Sequence[str], closing: str) -> str:
    """Lay out a call. `opening` starts with the line's indentation."""
    joined = ", ".join(arguments)
    width = len(opening + joined + closing)
    if width <= _MAX_WIDTH and (len(joined) <= _ARGUMENTS_WIDTH or len(arguments) == 1):
        return opening + joined + closing
    indent = _indent_of(opening)
    return "\n".join([opening, *(f"{indent}{_STEP}{argument}," for argument in arguments), indent + closing])


def literal(opening: str, members: Sequence[Sequence[str]], closing: str = "") -> str:
    """Lay out a struct literal. A member is (name), (name, value) or (name, `f(`, *arguments, `)`)."""
    joined = ", ".join(map(_on_one_line, members))
    if len(joined) <= _LITERAL_WIDTH:
        return f"{opening} {{ {joined} }}{closing}"
    indent = _indent_of(opening)
    lines = [_member(member, indent + _STEP) for member in members]
    return "\n".join([f"{opening} {{", *lines, f"{indent}}}{closing}"])


def _on_one_line(member: Sequence[str]) -> str:
    name, *value = member
    return f"{name}: {value[0]}{', '.join(value[1:-1])}{value[-1]}" if value[1:] else ": ".join(member)


def _member(member: Sequence[str], indent: str) -> str:
    name, *value = member
    if value[1:]:
        return call(f"{indent}{name}: {value[0]}", value[1:-1], f"{value[-1]},")
    line = f"{indent}{_on_one_line(member)},"
    return line if len(line) <= _MAX_WIDTH else line.replace(".", f"\n{indent}{_STEP}.", 1)


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
