"""Write files, then look at what the audit makes of them."""

import json

from hexacore.audit.report import audit, describe_graph


def edge_list(scratch, files=None):
    """Every edge as `hexacore graph` gives it: {"from", "to", "line", "typeOnly", "test"}."""
    return describe_graph(scratch.write(files or {}).context()).to_json()["edges"]


def edges(scratch, files=None):
    """{(from, to)}. A folder has no closing slash."""
    return {(edge["from"], edge["to"]) for edge in edge_list(scratch, files)}


def targets(scratch, source, files=None):
    """{(line, to)} for one file."""
    return {(edge["line"], edge["to"]) for edge in edge_list(scratch, files) if edge["from"] == source}


def configure(scratch, **architecture):
    return scratch.write({"hexacore.json": json.dumps({"architecture": architecture})})


def run_audit(scratch, files=None, **options):
    return audit(scratch.write(files or {}).context(), **options)


def findings(scratch, files=None):
    """{(rule, severity, file, line, target)}."""
    return {(v.rule, v.severity, v.file, v.line, v.target) for v in run_audit(scratch, files).violations}


def imports(graph, prefix="src/features/"):
    """TypeScript files from {path: [paths that it imports]}, one import a line. Targets are created too."""
    files = {f"{prefix}{to}.ts": "" for used in graph.values() for to in used}
    for path, used in graph.items():
        up = "../" * path.count("/") or "./"
        files[f"{prefix}{path}.ts"] = "".join(f"import '{up}{to}'\n" for to in used)
    return files


def verdicts(scratch, files=None):
    """[(rule, severity)], worst first."""
    return [(violation.rule, violation.severity) for violation in run_audit(scratch, files).violations]
