"""The file that a Ruby `require` names, where it can be told without running anything."""

from tree_sitter import Node

from hexacore.languages.base.imports import Reference
from hexacore.parsers.syntax.trees import line, text

LOADERS = {"require", "require_relative", "require_dependency", "load", "autoload"}
# Stand-ins for the two folders that a path can be built on. No path holds a NUL.
HERE, PROJECT = "\0here", "\0project"
KNOWN = {"__dir__": HERE, "__FILE__": f"{HERE}/file", "Rails.root": PROJECT}


def required_file(call: Node, method: str) -> Reference | None:
    """Its kind says what the path starts from: `relative` (this file), `project`, or the `load_path`."""
    arguments = _arguments(call)
    if not arguments or text(call.child_by_field_name("receiver")) not in ("", "Kernel"):
        return None
    path = _evaluate(arguments[0 if method == "load" else -1])
    if not path:
        return None
    if path.startswith(HERE):
        kind, path = "relative", "." + path.removeprefix(HERE)
    elif path.startswith(PROJECT):
        kind, path = "project", "." + path.removeprefix(PROJECT)
    elif method == "require_relative":
        kind = "relative"
    else:
        kind = "project" if path.startswith(("./", "../")) else "load_path"
    return None if "\0" in path else Reference(path, line(call), kind)


def _arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [node for node in arguments.named_children if node.type != "comment"] if arguments else []


def _evaluate(node: Node | None) -> str | None:
    if node is None:
        return None
    if node.type == "string_content":
        return text(node)
    if node.type in ("string", "interpolation", "parenthesized_statements"):
        return _joined("", node.named_children)
    if node.type == "binary" and text(node.child_by_field_name("operator")) == "+":
        return _joined("", node.named_children)
    if node.type == "call" and text(node) not in KNOWN:
        return _evaluate_call(node)
    return KNOWN.get(text(node))


def _evaluate_call(call: Node) -> str | None:
    receiver, arguments = call.child_by_field_name("receiver"), _arguments(call)
    on_file = text(receiver).removeprefix("::") == "File"
    match text(call.child_by_field_name("method")):
        case "join" if receiver:
            return _joined("/", arguments if on_file else [receiver, *arguments])
        case "expand_path" if on_file:
            return _joined("/", arguments[::-1])
        case "dirname" if on_file and len(arguments) == 1:
            return (path := _evaluate(arguments[0])) and f"{path}/.."
        case "to_s":
            return _evaluate(receiver)
    return None


def _joined(separator: str, nodes: list[Node]) -> str | None:
    parts = [part for node in nodes if (part := _evaluate(node)) is not None]
    return separator.join(parts) if len(parts) == len(nodes) else None
