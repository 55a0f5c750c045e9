import shutil
import subprocess

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import SliceRequest
from hexacore.tasks.scaffold.write import scaffold
from hexacore.workspace.projects import choose_project
from tests.support.contract import FIELDS, LAYERS, StackContract
from tests.support.toolchains import TOOLCHAINS, require, require_program

ENTITY = "internal/slices/orderitems/domain/entity.go"
GO_MOD = "module example.com/shop\n\ngo 1.22\n"


def go_test(body, *imports, package="probe"):
    """A test file whose body starts on line 3."""
    listed = "; ".join(f'"{name}"' for name in ("testing", *imports))
    return f"package {package}\nimport ({listed})\n{body}\n"


def qa(scratch, *checks, **arguments):
    require_program("go")
    return scratch.call("run_quality_assurance", checks=checks or ["test"], **arguments)["results"]


def places(check):
    return {
        failure["testName"].rpartition("/shop/")[2]: (failure["file"], failure["line"])
        for failure in check["failures"]
    }


def assert_formatted(scratch):
    gofmt = subprocess.run(["gofmt", "-s", "-d", "."], cwd=scratch.root, capture_output=True, text=True)
    assert gofmt.stdout + gofmt.stderr == ""


def assert_green(scratch, *checks):
    assert [(result["status"], result["failures"]) for result in qa(scratch, *checks)] == [
        ("passed", [])
    ] * len(checks)
    assert_formatted(scratch)


@pytest.mark.toolchain
class TestGo(StackContract):
    stack = "go"
    reserved_word = "func"

    def make_host(self, scratch):
        require_program("go")
        scratch.write({"go.mod": GO_MOD})

    def break_behaviour(self, scratch):
        file = "internal/slices/orderitems/application/service_test.go"
        return file, scratch.replace(file, "len(all) != 2", "len(all) != 3") + 1, "TestListKeepsTheOrder"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "type Draft struct", "type Draft Draft struct")

    def break_import(self, scratch):
        return ENTITY, scratch.replace(ENTITY, '"math"', '"example.org/absent/math"')

    def add_crash(self, scratch):
        scratch.write({"probe/a_test.go": go_test("func TestExit(t *testing.T) { os.Exit(3) }", "os")})

    def add_hang(self, scratch):
        scratch.write({"a_test.go": go_test("func TestHang(t *testing.T) { time.Sleep(time.Hour) }", "time")})

    def scaffolded_tests(self, scratch):
        return [name for name in scratch.tree() if name.endswith("_test.go")]

    def test_the_formatter_has_nothing_to_change(self, project):
        assert_formatted(project)

    @pytest.mark.parametrize(
        ("check", "new", "message"),
        [
            ("typecheck", 'var count int = "1"', "cannot use"),
            ("build", "var _ = checkText()", "want (string, *string)"),
            ("lint", "func same(n int) { n = n }", "self-assignment"),
            ("lint", "var _ = absent", "undefined: absent"),
        ],
    )
    def test_diagnostics_have_their_place(self, project, check, new, message):
        line = project.replace(ENTITY, "// Draft is", f"{new}\n// Draft is")
        [failure] = self.qa(project, check)["failures"]
        assert (failure["file"], failure["line"]) == (ENTITY, line)
        assert message in failure["errorMessage"]


@pytest.mark.toolchain
def test_each_kind_of_failure_has_its_test_and_place(scratch):
    subtests = """func TestTable(t *testing.T) {
        t.Run("good", func(t *testing.T) {})
        t.Run("later", func(t *testing.T) { t.Skip() })
        t.Run("bad case", func(t *testing.T) { t.Log("starting")
            t.Errorf("got 1,\\nwant 2") })
    }"""
    panics = """func TestWaits(t *testing.T) { t.Parallel() }
    func TestOuter(t *testing.T) { t.Run("inner", func(t *testing.T) { First(nil) }) }"""
    exits = "func TestSkips(t *testing.T) { t.Skip() }\nfunc TestExits(t *testing.T) { os.Exit(3) }"
    scratch.write(
        {
            "go.mod": GO_MOD,
            "table/a_test.go": go_test(subtests),
            "twin/a_test.go": go_test('func TestTable(t *testing.T) { t.Fatal("no") }'),
            "panics/a_test.go": go_test(panics),
            "panics/first.go": "package probe\nfunc First(all []int) int {\n return all[0]\n}\n",
            "start/a_test.go": go_test('func TestNever(t *testing.T) {}\nfunc init() { panic("early") }'),
            "exits/a_test.go": go_test(exits, "os"),
            "broken/a_test.go": go_test("func TestBroken(t *testing.T) { absent() }"),
            "cycle/a.go": 'package cycle\nimport _ "example.com/shop/cycle"\n',
        }
    )
    [check] = qa(scratch)
    assert places(check) == {
        "table::TestTable/bad_case": ("table/a_test.go", 7),
        "twin::TestTable": ("twin/a_test.go", 3),
        "panics::TestOuter/inner": ("panics/first.go", 3),
        "start": ("start/a_test.go", 4),
        "exits::TestExits": (None, None),
        "diagnostic": ("broken/a_test.go", 3),
        "cycle": (None, None),
    }
    messages = "\n".join(failure["errorMessage"] for failure in check["failures"])
    assert all(part in messages for part in ("want 2", "index out of range", "early", "import cycle"))
    assert check["passedTests"] == 1
    assert check["failedTestsCount"] == 6
    assert check["skippedTests"] == 3


@pytest.mark.toolchain
def test_testify_failures_point_at_the_assertion(scratch):
    require((TOOLCHAINS / "go/testify/go.sum").exists(), "testify")
    for name in ("go.mod", "go.sum"):
        shutil.copy(TOOLCHAINS / "go/testify" / name, scratch.root)
    body = 'func TestSum(t *testing.T) {\n defer t.Log("done")\n require.Equal(t, 1, 2)\n}'
    scratch.write({"sums/a_test.go": go_test(body, "github.com/stretchr/testify/require")})
    [check] = qa(scratch)
    assert places(check) == {"sums::TestSum": ("sums/a_test.go", 5)}
    assert "expected: 1" in check["failures"][0]["errorMessage"]


@pytest.mark.toolchain
def test_a_scope_is_a_file_or_a_folder_and_nothing_is_cached(scratch):
    scratch.write(
        {
            "go.mod": GO_MOD,
            "a_test.go": go_test("func TestA(t *testing.T) {}"),
            "b_test.go": go_test("func TestAB(t *testing.T) { t.Fail() }"),
            "-x/y/a_test.go": go_test("func TestDeep(t *testing.T) {}"),
            "docs/notes.md": "",
        }
    )
    for scope in ("a_test.go", "a_test.go", "-x"):
        [check] = qa(scratch, scope=scope)
        assert check["status"] == "passed", check
        assert check["totalTests"] == 1, check
        assert "(cached)" not in scratch.read(check["logFile"])
    assert "No tests ran" in qa(scratch, scope="docs")[0]["skipReason"]
    with pytest.raises(HexaCoreError, match="not Go code"):
        qa(scratch, scope="docs/notes.md")


@pytest.mark.toolchain
def test_checks_leave_no_binary_and_never_edit_go_mod(scratch, monkeypatch):
    monkeypatch.setenv("GOFLAGS", "-mod=mod -buildvcs=false")
    scratch.write({"go.mod": "module example.com/shop\n", "main.go": "package main\nfunc main() {}\n"})
    before = scratch.tree()
    assert [check["status"] for check in qa(scratch, "build", "lint")] == ["passed", "passed"]
    assert scratch.tree() == before


@pytest.mark.toolchain
@pytest.mark.parametrize("toolchain", ["auto", "local"])
def test_a_newer_go_is_not_downloaded(scratch, monkeypatch, toolchain):
    monkeypatch.setenv("GOTOOLCHAIN", toolchain)
    scratch.write({"go.mod": "module shop\ngo 1.99.0\n", "a.go": "package shop\n"})
    [check] = qa(scratch, "build")
    assert check["status"] == "skipped"
    assert "1.99.0" in check["skipReason"]


@pytest.mark.toolchain
def test_a_module_is_not_downloaded(scratch, monkeypatch, tmp_path):
    require((TOOLCHAINS / "go/testify/go.sum").exists(), "testify")
    shutil.copytree(TOOLCHAINS / "go/testify", scratch.root, dirs_exist_ok=True)
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    for check in qa(scratch, "test", "build"):
        assert check["status"] == "skipped"
        assert "go mod download" in check["skipReason"]


@pytest.mark.toolchain
def test_a_module_without_code_is_not_green(scratch):
    scratch.write({"go.mod": GO_MOD, "tool/go.mod": "module tool\n", "tool/a.go": "package tool\n"})
    assert {check["status"] for check in qa(scratch, "test", "build", "lint", cwd=".")} == {"skipped"}
    scratch.write({"a.go": "//go:build never\n\npackage shop\n"})
    assert qa(scratch, "build", cwd=".")[0]["status"] == "skipped"


@pytest.mark.toolchain
def test_an_older_module_gets_routes_that_its_version_has(scratch):
    scratch.write({"go.mod": b'// module wrong\r\nmodule  "Shop.io/v2" // main\r\n\r\ngo 1.17\r\n'})
    scratch.call("execute_scaffolding", sliceName="orders", fields=FIELDS)
    assert '"Shop.io/v2/internal/slices/orders/domain"' in scratch.read("internal/slices/orders/slice.go")
    assert_green(scratch, "test", "lint")


@pytest.mark.toolchain
def test_awkward_names_and_single_layers_give_valid_code(scratch):
    def add(name, **arguments):
        context, request = scratch.context(), SliceRequest(name=name, **arguments)
        scaffold(context, choose_project(context.workspace, "go", None, "cwd"), request, overwrite=False)

    odd = "''quoted'' ``twice`` +build ignore"
    names = ("type", "default", "user_id", "Año", "draft", "error", "a" * 41, "b", "c" * 60, "d" * 45)
    fields = [{"name": name, "type": "string"} for name in names]
    fields[1]["description"], fields[3]["description"] = "+build ignore", "\x07"
    for name in ("errors", "news", "responses", "strings", "drafts", "types", "http", "x"):
        add(name, fields=fields, description=odd)
    add("flags", fields=[{"name": "on", "type": "boolean"}])
    add("notes", fields=[{"name": "at", "type": "datetime", "required": False}])
    twenty = [field | {"name": f"{field['name']} {n}"} for field in FIELDS for n in (1, 2)]
    add("customer loyalty reward programmes", fields=twenty)
    for layer in LAYERS:
        add(f"only {layer}", layer=layer)
    # Vetting compiles every package and its tests; linking and running them all would take a minute.
    assert_green(scratch, "lint")
    for name in ("flags", "notes"):
        assert qa(scratch, scope=f"internal/slices/{name}")[0]["status"] == "passed"
    assert scratch.call("check_architecture", strict=True)["violations"] == []


def test_a_go_mod_without_a_module_is_named(scratch):
    with pytest.raises(HexaCoreError, match=r"go\.mod names no module"):
        scratch.write({"go.mod": "go 1.22\n"}).call("execute_scaffolding", sliceName="orders")
