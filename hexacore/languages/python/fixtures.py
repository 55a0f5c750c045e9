"""Which fixtures of a `conftest.py` start a program, so that only the tests that ask for them need run."""

import ast
import re
from collections.abc import Callable


def fixtures_that(matches: Callable[[str], object], text: str) -> set[str]:
    """The names of the definitions that match, or use one that does. Empty if that may concern any test."""
    try:
        pending = {node: ast.unparse(node) for node in ast.parse(text).body}
    except (SyntaxError, ValueError, RecursionError):
        return set()
    defined: set[str] = set()
    imported: set[str] = set()
    while found := [
        node
        for node, code in pending.items()
        if matches(code) or not (defined | imported).isdisjoint(re.findall(r"\w+", code))
    ]:
        for node in found:
            code = pending.pop(node)
            match node:
                case ast.Import(names) | ast.ImportFrom(names=names) if "*" not in code:
                    imported.update(one.asname or one.name for one in names)
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) if not re.search(
                    r"\bautouse\b|^@.*\bname=|^(async )?def pytest_", code, re.MULTILINE
                ):
                    defined.add(name)
                case ast.Assign([ast.Name(name)]) if "(" not in code and not name.startswith("pytest_"):
                    defined.add(name)
                case ast.Expr(ast.Constant()):
                    pass
                case _:
                    return set()
    return defined
