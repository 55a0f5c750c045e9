"""Preparing text for a person at a terminal: no control characters, and commands in place of tools."""

import re

_COMMANDS = {
    "cancel_run": "cancel",
    "create_checkpoint": "checkpoint",
    "get_run": "runs",
    "list_checkpoints": "checkpoints",
    "resume_plan": "resume",
    "rollback_changes": "rollback",
    "verify_work": "verify",
}
_TOOL_CALL = re.compile(
    rf"(?:\b([Cc])all |(?<!\S))({'|'.join(_COMMANDS)})(?=[,.;]?(?:\s|$))(?: with [a-z]+Id ([\w-]+))?"
)


def printable(text: str) -> str:
    """Blank out the control characters by which a file or a test's output could redraw the terminal."""
    return "".join(character if character.isprintable() or character in "\n\t" else " " for character in text)


def in_commands(advice: str) -> str:
    """Rewrite advice for a person: "call get_run with runId X" becomes "run `hexacore runs X`"."""

    def command(call: re.Match[str]) -> str:
        verb = {"C": "Run ", "c": "run "}.get(call[1], "")
        return f"{verb}`{' '.join(filter(None, ('hexacore', _COMMANDS[call[2]], call[3])))}`"

    advice = advice.replace("pass its id and the reason in `acknowledge`", "pass `--acknowledge ID REASON`")
    return printable(_TOOL_CALL.sub(command, advice))
