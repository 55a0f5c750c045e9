"""How Python code depends on other code without an import."""

import ast
import re

from hexacore.languages.base.impact import ImplicitDeps, any_of

_INTERPRETER = "sys.executable"
_loads_anything = any_of(
    r"\b(?:import_module|__import__|import_string)\((?!\s*[\"']\w[\w.]*[\"']\s*[,)])",
    r"\b(?:iter_modules|walk_packages|spec_from_file_location|entry_points|run_path|run_module)\(",
    r"\bsys\.executable\b|\bautodiscover|^\s*(?:from|import) (?:django|alembic)\b|\bdjango_db\b",
)
_starts_programs = any_of(
    r"\b(?:subprocess|pexpect|pytester|testdir|script_runner)\b|\bos\.(?:system|popen)\b"
)
_applies_unasked = any_of(r"\bautouse\b|^@.*\bname=|^(async )?def pytest_")
_DOTTED_STRING = re.compile(r"""["']([A-Za-z_]\w*(?:\.\w+)*)(?::[\w.]+)?["']""")


def _modules_in_strings(text: str) -> set[str]:
    """Return strings such as `"shop.mail.send"`. A single word counts only on a line that loads modules."""
    return {
        name
        for name in set(_DOTTED_STRING.findall(text))
        if "." in name or re.search(rf"(import_module|__import__|plugins)\b.*\b{name}\b", text)
    }


def _program_fixtures(conftest: str) -> set[str]:
    """Return the names in a `conftest.py` that start a program, directly or through each other.

    Only the tests that ask for them need run. The set is empty if any test may be concerned.
    """
    if _loads_anything(conftest.replace(_INTERPRETER, "")):
        return set()
    try:
        pending = {node: ast.unparse(node) for node in ast.parse(conftest).body}
    except (SyntaxError, ValueError, RecursionError):
        return set()
    defined: set[str] = set()
    imported: set[str] = set()
    while found := [node for node, code in pending.items() if _may_start_program(code, defined | imported)]:
        for node in found:
            names = _bound_names(node, pending.pop(node))
            if names is None:
                return set()
            (imported if isinstance(node, ast.Import | ast.ImportFrom) else defined).update(names)
    return defined


def _may_start_program(code: str, starters: set[str]) -> bool:
    uses_starter = not starters.isdisjoint(re.findall(r"\w+", code))
    return bool(_starts_programs(code)) or _INTERPRETER in code or uses_starter


def _bound_names(statement: ast.stmt, code: str) -> list[str] | None:
    """Return the names that a top-level statement binds, or None if it can act on tests that name none."""
    match statement:
        case ast.Import(names) | ast.ImportFrom(names=names) if "*" not in code:
            return [alias.asname or alias.name for alias in names]
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return None if _applies_unasked(code) else [name]
        case ast.Assign([ast.Name(name)]) if "(" not in code and not name.startswith("pytest_"):
            return [name]
        case ast.Expr(ast.Constant()):
            return []
    return None


IMPLICIT_DEPS = ImplicitDeps(
    loads_anything=_loads_anything,
    starts_programs=_starts_programs,
    preloaded=any_of(r"(?:^|/)(?:sitecustomize|manage)\.py$"),
    never_built=any_of(r"^setuptools\.setup\(", r"^from setuptools import .*\bsetup\b(?s:.*)^setup\("),
    imports_nothing=any_of(r"(?:^|\.)_*version_*(?:\.|$)"),
    enclosing_files=("__init__.py",),
    enclosing_test_files=("conftest.py",),
    program_fixtures=_program_fixtures,
    modules_in_strings=_modules_in_strings,
)
