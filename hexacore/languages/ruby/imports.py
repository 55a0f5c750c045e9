"""Ruby: the constants that a file uses and defines, each with its lexical scope, and the files it loads.

Names and scopes stay as written: what `A` means in `class A::B` depends on other files.
"""

from collections.abc import Iterator

import tree_sitter_ruby
from tree_sitter import Node

from hexacore.languages.base.imports import Declaration, Facts, Reference
from hexacore.languages.ruby.nesting import Nesting, constant_path, find_bodies
from hexacore.languages.ruby.pieces import Pieces
from hexacore.languages.ruby.requires import LOADERS, required_file
from hexacore.parsers.syntax.trees import Grammar, line, text

MIXERS = {"include", "prepend"}
METHODS = " ".join(f'"{method}"' for method in sorted(LOADERS | MIXERS))
GRAMMAR = Grammar(
    tree_sitter_ruby.language(),
    f"""
    [(class) (module)] @definition
    (constant) @constant
    (scope_resolution) @path
    (scope_resolution [(constant) (scope_resolution)] @segment)
    (call method: (constant) @method)
    (method name: (constant) @method)
    (singleton_method name: (constant) @method)
    (alias (constant) @method)
    (undef (constant) @method)
    (assignment left: [(constant) (scope_resolution)] @assigned)
    (operator_assignment left: [(constant) (scope_resolution)] @assigned)
    (left_assignment_list [(constant) (scope_resolution)] @assigned)
    (call method: (identifier) @called (#any-of? @called {METHODS}))
    """,
)


def extract(source: bytes, suffix: str) -> Facts:
    pieces = Pieces(GRAMMAR, source)
    found: dict[str, list[Node]] = {}
    for root in pieces.roots:
        for capture, nodes in GRAMMAR.captures(root).items():
            found.setdefault(capture, []).extend(nodes)
    bodies = find_bodies(found.get("definition", []), pieces.ends)
    nesting = Nesting(bodies)
    declarations = [
        Declaration(
            body.name,
            "namespace" if body.wrapper else body.kind,
            body.superclass,
            nesting.scope_at(body.header),
        )
        for body in bodies
    ]
    declarations += (_assignment(node, nesting) for node in _in_order(found.get("assigned", [])))
    references = list(_constants(found, nesting, {body.start for body in bodies}))
    for name in _in_order(found.get("called", [])):
        call = name.parent or name
        if text(name) in MIXERS:
            declarations += _mixins(call, nesting)
        elif required := required_file(call, text(name)):
            references.append(required)
            if required.kind != "load_path" and "/" in required.name:  # It may load another project.
                declarations.append(Declaration(required.name, required.kind))
    return Facts(tuple(dict.fromkeys(references)), tuple(dict.fromkeys(d for d in declarations if d.name)))


def _in_order(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.start_byte)


def _constants(found: dict[str, list[Node]], nesting: Nesting, name_ends: set[int]) -> Iterator[Reference]:
    not_uses = {node.id for capture in ("segment", "method", "assigned") for node in found.get(capture, [])}
    for node in _in_order(found.get("constant", []) + found.get("path", [])):
        if node.id in not_uses or node.end_byte in name_ends or not (name := constant_path(node)):
            continue
        bodies = nesting.bodies_at(node.start_byte)
        kind = "superclass" if bodies and node.start_byte < bodies[-1].superclass_end else "constant"
        yield Reference(name, line(node), kind, tuple(body.name for body in bodies))


def _assignment(target: Node, nesting: Nesting) -> Declaration:
    """Its value is the other constant, when it is only a new name for one."""
    value = target.parent.child_by_field_name("right") if target.parent else None
    scope = nesting.scope_at(target.start_byte)
    return Declaration(constant_path(target), "constant", constant_path(value), scope)


def _mixins(call: Node, nesting: Nesting) -> Iterator[Declaration]:
    """`?` stands for a module that is computed, as in `include Dry.Types()`."""
    arguments = call.child_by_field_name("arguments")
    scope = nesting.scope_at(call.start_byte)
    statements = call.parent
    owner = statements.parent if statements else None
    in_other_object = owner is not None and owner.type in ("singleton_class", "method", "singleton_method")
    at_top = statements is not None and statements.type == "program"
    if arguments and not call.child_by_field_name("receiver") and not in_other_object and (scope or at_top):
        for argument in reversed(arguments.named_children):
            yield Declaration(constant_path(argument) or "?", "mixin", scope=scope)
