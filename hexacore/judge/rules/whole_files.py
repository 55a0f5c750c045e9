"""Rules for files whose contents the judge can't interpret, so that any change to them is a finding."""

from hexacore.judge.collector import FindingCollector
from hexacore.judge.judged_change import JudgedChange


def judge_unreadable_files(change: JudgedChange, findings: FindingCollector) -> None:
    """Report each file that is too large, binary or invalid, unless it was only moved."""
    deleted = {file.before.content for file in change.files if not file.after.exists}
    for file, problem in change.unreadable.items():
        if file.after.content not in deleted:
            findings.add_unreadable(file, problem)


def judge_guarded_files(change: JudgedChange, findings: FindingCollector) -> None:
    """Report changes, other than in white space, to files that are known only to affect the checks."""
    for file in change.files:
        if file.kind == "guarded":
            role = "steers the checks"
        elif file.kind == "startup" and file.after.exists:
            role = "is loaded before a checking tool, or in its place"
        else:
            continue
        words = file.after.text.split()
        if words != file.before.text.split() or not file.before.exists:
            message = f"{file.path} {role}, and it changed; undo that, or tell the user why it is needed."
            findings.add("check_config_changed", file.path, file.first_difference, message, words)
