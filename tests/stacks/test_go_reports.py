import json
import tracemalloc

from hexacore.parsers.reports import parser_for
from hexacore.parsers.reports.base import RunnerOutput


def parse(lines):
    output = RunnerOutput(1, [], lambda: iter(lines), lambda path: path.removeprefix("/shop/"), "/shop")
    return parser_for("go-test")(output)


def test_compiler_messages_of_go_before_1_24_are_read():
    [failure] = parse(["# shop/a", "a/a.go:3:9: undefined: absent", "FAIL\tshop/a [build failed]"]).failures
    assert failure.file == "a/a.go"
    assert failure.line == 3
    assert failure.error_message == "undefined: absent"


def test_a_loud_test_takes_little_memory():
    def events():
        test = {"Package": "", "Test": "TestLoud"}
        yield json.dumps({"Action": "run", **test})
        yield from [json.dumps({"Action": "output", "Output": "x" * 1000, **test})] * 20_000
        yield json.dumps({"Action": "output", "Output": "\n    a_test.go:7: too loud\n", **test})
        yield json.dumps({"Action": "fail", **test})
        yield json.dumps({"Action": "fail", "Package": ""})

    tracemalloc.start()
    [failure] = parse(events()).failures
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (failure.file, failure.line) == ("a_test.go", 7)
    assert peak < 2_000_000
