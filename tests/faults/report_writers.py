"""A suite, or a list of findings, as each runner would write it."""

import json
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr

ROOT = "/work shop"


@dataclass(frozen=True)
class Item:
    """A test, or a tool's finding, whose name is then its rule."""

    name: str
    status: str
    message: str
    file: str
    line: int


def _lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


def _text(text):
    return escape(text, {"\r": "&#13;"})


def _junit(items, attributes, failure):
    bodies = {"passed": lambda _: "", "skipped": lambda _: "<skipped/>", "failed": failure}
    cases = "\n".join(
        f"<testcase name={quoteattr(item.name)} {attributes(item)}>{bodies[item.status](item)}"
        f"<system-out>{_text(item.message)}</system-out></testcase>"
        for item in items
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites><testsuite>{cases}</testsuite></testsuites>'


def junit(items):
    def failure(item):
        return f"<failure message={quoteattr(item.message)}>at {ROOT}/{item.file}:{item.line}</failure>"

    return _junit(items, lambda _: 'classname="Shop"', failure), ""


def pytest(items):
    def failure(item):
        lines = "".join(f"\nE   {line}" for line in item.message.split("\n"))
        return f"<failure>{item.file}:{item.line}: in test\n    check(){_text(lines)}</failure>"

    return _junit(items, lambda _: 'classname="test_a" file="test_a.py" line="0"', failure), ""


def phpunit(items):
    def failure(item):
        text = f"Shop::{item.name}\n{item.message}\n\n{ROOT}/{item.file}:{item.line}\n"
        return f'<failure type="ExpectationFailedException">{_text(text)}</failure>'

    return _junit(items, lambda _: 'class="Shop" assertions="1"', failure), ""


def trx(items):
    outcomes = {"passed": "Passed", "failed": "Failed", "skipped": "NotExecuted"}
    results = "\n".join(
        f'<UnitTestResult testId="1" testName={quoteattr(item.name)} outcome="{outcomes[item.status]}">'
        f"<Output><ErrorInfo><Message>{_text(item.message)}</Message><StackTrace>   at A.B() in "
        f"{ROOT}/{item.file}:line {item.line}</StackTrace></ErrorInfo></Output></UnitTestResult>"
        for item in items
    )
    known = '<UnitTest id="1"><TestMethod className="Shop" name="" codeBase="/bin/Shop.dll"/></UnitTest>'
    space = "http://microsoft.com/schemas/VisualStudio/TeamTest/2010"
    return f'\ufeff<TestRun xmlns="{space}"><Results>{results}</Results>{known}</TestRun>', ""


def javascript_tests(items):
    def record(item):
        error = {"message": item.message, "stack": f"Error\n    at f ({ROOT}/{item.file}:{item.line}:3)"}
        errors = [error] * (item.status == "failed")
        return {"file": f"{ROOT}/a.test.js", "names": [item.name], "status": item.status, "errors": errors}

    return _lines([*map(record, items), {"end": True}], ensure_ascii=False), ""


def rspec(items):
    records = []
    for index, item in enumerate(items):
        known = {"id": f"./a_spec.rb[1:{index}]", "name": item.name, "location": "./a_spec.rb:1"}
        failure = {"message": item.message, "frames": [f"{ROOT}/{item.file}:{item.line}:in `total'"]}
        records += [{"event": "started", **known}, {"event": item.status, **failure}]
    return _lines([*records, {"event": "summary", "errors": 0}]), ""


def mix(items):
    def record(item):
        known = {"event": "test", "file": f"{ROOT}/a_test.exs", "name": item.name, "status": item.status}
        failure = {"message": item.message, "frames": [[f"{ROOT}/{item.file}", item.line]]}
        return known | (failure if item.status == "failed" else {})

    return _lines([{"event": "started"}, *map(record, items), {"event": "finished"}], ensure_ascii=False), ""


def dart_test(items):
    records = [{"type": "suite", "suite": {"id": 0, "path": "a_test.dart"}}]
    for index, item in enumerate(items):
        records.append({"type": "testStart", "test": {"id": index, "suiteID": 0, "name": item.name}})
        if item.status == "failed":
            stack = f"{item.file} {item.line}:3  main\n"
            records.append({"testID": index, "error": item.message, "stackTrace": stack, "type": "error"})
        result = {"result": "failure" if item.status == "failed" else "success", "hidden": False}
        records.append({"type": "testDone", "testID": index, "skipped": item.status == "skipped", **result})
    records.append({"type": "done", "success": all(item.status != "failed" for item in items)})
    return _lines(records, ensure_ascii=False), ""


def go_test(items):
    actions, events = {"passed": "pass", "failed": "fail", "skipped": "skip"}, [{"Action": "start"}]
    for item in items:
        logged = f"    {item.file}:{item.line}: {item.message}\n"
        events += [
            {"Action": "run", "Test": item.name},
            {"Action": "output", "Test": item.name, "Output": f"=== RUN   {item.name}\n"},
            {"Action": "output", "Test": item.name, "Output": logged},
            {"Action": actions[item.status], "Test": item.name},
        ]
    events.append({"Action": "fail" if any(item.status == "failed" for item in items) else "pass"})
    return None, _lines([{"Package": "shop", **event} for event in events], ensure_ascii=False)


def cargo_test(items):
    words = {"passed": "ok", "failed": "FAILED", "skipped": "ignored"}
    built = {"executable": "/t/shop-1", "profile": {"test": True}, "target": {"src_path": f"{ROOT}/lib.rs"}}
    failed = [item for item in items if item.status == "failed"]
    text = f"{_lines([built])}     Running unittests lib.rs (/t/shop-1)\n\nrunning {len(items)} tests\n"
    text += "".join(f"test {item.name} ... {words[item.status]}\n" for item in items)
    for item in failed:
        panic = f"thread 'a' (7) panicked at {item.file}:{item.line}:9:\n{item.message}"
        text += f"\n---- {item.name} stdout ----\n{panic}\n"
    return None, text + "\nfailures:\n" * bool(failed) + f"\ntest result: {'FAILED' if failed else 'ok'}.\n"


def ruff(items):
    found = [
        {"code": item.name, "message": item.message, "filename": item.file, "location": {"row": item.line}}
        for item in items
    ]
    return json.dumps(found, indent=1, ensure_ascii=False), ""


def eslint(items):
    def result(item):
        message = {"ruleId": item.name, "severity": 2, "message": item.message, "line": item.line}
        return {"filePath": f"{ROOT}/{item.file}", "messages": [message]}

    return json.dumps([{"filePath": "ok.js", "messages": []}, *map(result, items)], ensure_ascii=False), ""


def rubocop(items):
    def file(item):
        found = {"cop_name": item.name, "message": item.message, "location": {"line": item.line}}
        return {"path": item.file, "offenses": [found | {"severity": "convention"}]}

    return json.dumps({"files": list(map(file, items)), "summary": {"inspected_file_count": 9}}), ""


def _by_file(items, rule):
    files = {"ok.php": {"messages": []}}
    for item in items:
        found = {rule: item.name, "message": item.message, "line": item.line}
        files.setdefault(f"{ROOT}/{item.file}", {"messages": []})["messages"].append(found)
    return files


def phpcs(items):
    return json.dumps({"files": _by_file(items, "source")}), ""


def phpstan(items):
    return "Deprecated: a notice\n" + json.dumps({"files": _by_file(items, "identifier"), "errors": []}), ""


def pint(items):
    def file(item):
        diff = f"--- a\n+++ b\n@@ -{item.line},1 +1,1 @@\n-{item.message}\n"
        return {"name": item.file, "appliedFixers": [item.name], "diff": diff}

    return json.dumps({"about": "PHP CS Fixer", "files": list(map(file, items))}), ""


def dotnet_format(items):
    def document(item):
        change = {"LineNumber": item.line, "DiagnosticId": item.name, "FormatDescription": item.message}
        return {"FilePath": f"{ROOT}/{item.file}", "FileChanges": [change]}

    return json.dumps(list(map(document, items)), indent=2), ""


def mypy(items):
    return None, _lines(
        {
            "file": item.file,
            "line": item.line,
            "message": item.message,
            "code": item.name,
            "severity": "error",
        }
        for item in items
    )


def cargo(items):
    def event(item):
        span = {"file_name": item.file, "line_start": item.line, "is_primary": True}
        found = {"level": "error", "message": item.message, "code": {"code": item.name}, "spans": [span]}
        return {"reason": "compiler-message", "message": found}

    return None, _lines(map(event, items), ensure_ascii=False)


def _printing(form):
    return lambda items: (None, "".join(form.format_map(vars(item)) + "\n" for item in items))


def dart_analyze(items):
    escapes = str.maketrans({"\\": "\\\\", "|": "\\|", "\n": "\\n", "\r": "\\r"})
    return None, "".join(
        f"ERROR|LINT|{item.name.upper()}|{ROOT}/{item.file}|{item.line}|1|2|{item.message.translate(escapes)}\n"
        for item in items
    )


dart_errors = dart_analyze
tsc = _printing("{file}({line},5): error {name}: {message}")
msbuild = _printing(f"{ROOT}/{{file}}({{line}},5): error {{name}}: {{message}} [{ROOT}/Shop.csproj]")
go_build = _printing("# shop\n./{file}:{line}:5: {message}")
pattern = _printing("{file}:{line}: {message}")
compileall = _printing("*** Error compiling '{file}'...\n  File \"{file}\", line {line}\n{name}: {message}")
exit_code = _printing("{message}")
