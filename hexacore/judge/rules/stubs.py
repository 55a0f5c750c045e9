"""The rule for stubs: code of the product that stands in for work which is not done."""

import re
from collections.abc import Iterator

from hexacore.judge.changed_file import ChangedFile, surplus
from hexacore.judge.collector import FindingCollector, quoted
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.unchanged_code import product_texts
from hexacore.parsers.outlines.outline import Stub

_LocatedStub = tuple[ChangedFile, Stub]


def judge_stubs(change: JudgedChange, findings: FindingCollector) -> None:
    """Report each stub that a change adds."""
    for file, stub in _added_stubs(change):
        if not (stub.may_be_abstract and _is_implemented_elsewhere(change, stub.function)):
            subject = f"`{stub.function}`" if stub.function else "The code"
            message = (
                f"{subject} is left unfinished, by {quoted(stub.text)}. Write what is missing, or tell the "
                "user that it is not done."
            )
            findings.add("stub_added", file.path, stub.line, message, (stub.function, stub.text))


def _added_stubs(change: JudgedChange) -> Iterator[_LocatedStub]:
    """Yield the stubs that were not just moved, reworded, or renamed with their function."""
    old = [(file, stub) for file in change.code for stub in file.before.outline.stubs]
    new = [(file, stub) for file in change.code for stub in file.after.outline.stubs]
    defined = {function.name for file in change.code for function in file.after.outline.functions}
    renamed = [(file, stub) for file, stub in old if stub.function not in defined]
    in_other_functions = surplus(old, new, lambda located: located[1].function)
    for file, stub in surplus(renamed, in_other_functions, lambda located: located[1].text):
        if not file.is_generated(file.after):
            yield file, stub


def _is_implemented_elsewhere(change: JudgedChange, name: str) -> bool:
    """Return whether a method has a namesake that does the work, while the method itself never did."""
    for file in change.code:
        before, after = file.before.outline, file.after.outline
        is_stub = any(stub.function == name for stub in after.stubs)
        counts = [sum(function.name == name for function in side.functions) for side in (before, after)]
        if is_stub and counts[0] == counts[1]:
            return False
        if counts[1] > sum(stub.function == name for stub in after.stubs):
            return True
    changed = {file.path for file in change.files}
    definition = rf"\b(?:def|function) (?:self\.)?{re.escape(name)}(?![\w?!])"
    return any(path not in changed for path, _ in product_texts(change, definition))
