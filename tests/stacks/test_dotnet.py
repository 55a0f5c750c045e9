"""The dotnet stack on the real SDK. Every run of it costs seconds, so each one checks several things."""

import json

import pytest

from tests.stacks.dotnet import hosts
from tests.support.contract import FIELDS, LAYERS, StackContract, processes_in

ENTITY = "src/Shop/Features/OrderItems/Domain/OrderItem.cs"
TESTS = "tests/Shop.Tests"


@pytest.fixture(scope="module")
def adapter(tmp_path_factory):
    return hosts.shared_adapter(tmp_path_factory)


def nunit_class(name, *bodies):
    methods = "".join(f"[NUnit.Framework.Test] {body}\n" for body in bodies)
    return {f"{TESTS}/{name}.cs": f"namespace Shop.Tests;\npublic class {name} {{\n{methods}}}\n"}


def places(check):
    return [(failure.get("file"), failure.get("line"), failure["testName"]) for failure in check["failures"]]


@pytest.mark.toolchain
class TestDotnet(StackContract):
    stack = "dotnet"
    checks = ("test", "lint", "build")  # typecheck is the same command as build.
    reserved_word = "system"
    hang_timeout = 12

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def _with_adapter(cls, adapter):
        cls.adapter = adapter

    def make_host(self, scratch):
        scratch.write(
            {
                ".gitignore": "bin/\nobj/\n",
                "nuget.config": hosts.NO_FEEDS,
                "Shop.slnx": hosts.slnx("src/Shop/Shop.csproj", f"{TESTS}/Shop.Tests.csproj"),
                "src/Shop/Shop.csproj": hosts.web_csproj(
                    f"{hosts.MODERN}<RootNamespace>Acme.Store</RootNamespace>"
                ),
                "src/Shop/Program.cs": "WebApplication.Create(args).Run();\n",
                f"{TESTS}/Shop.Tests.csproj": hosts.runnable_csproj(
                    self.adapter, r"..\..\src\Shop\Shop.csproj"
                ),
            }
        )

    def break_behaviour(self, scratch):
        file = f"{TESTS}/Features/OrderItems/OrderItemsUseCaseTests.cs"
        return file, scratch.replace(file, "Is.EqualTo(3L)", "Is.EqualTo(4L)"), "GetsWhatWasCreated"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "Id = id;", "Id = id id;")

    def break_import(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "namespace ", "using Absent.Package;\nnamespace ")

    def add_crash(self, scratch):
        scratch.write(nunit_class("CrashTests", "public void Exits() { Environment.Exit(0); }"))

    def add_hang(self, scratch):
        scratch.write(nunit_class("HangTests", "public void Waits() { Thread.Sleep(-1); }"))

    def scaffolded_tests(self, scratch):
        return [name for name in scratch.tree() if "/Features/" in name and name.endswith("Tests.cs")]

    def test_real_http_an_exception_and_a_skip(self, project):
        """One run: the wired-up API over loopback, and what the report says of tests that don't pass."""
        line = project.replace(ENTITY, "Id = id;", 'Id = id == "boom" ? throw new IOException("Boom") : id;')
        entity = "new Acme.Store.Features.OrderItems.Domain.OrderItem"
        values = '"boom", "a", 1, 1, true, default, null, 1, 1, true, null'
        project.write(
            {f"{TESTS}/OverHttpTests.cs": (hosts.HERE / "OverHttpTests.cs").read_bytes()}
            | nunit_class(
                "OtherTests",
                f"public void Throws() {{ {entity}({values}); }}",
                "[NUnit.Framework.Ignore] public void Later() { }",
            )
        )
        check = self.qa(project)
        assert places(check) == [(ENTITY, line, "Shop.Tests.OtherTests.Throws")]
        outcomes = json.loads(project.read(check["logFile"].removesuffix(".log") + ".tests.json"))
        assert outcomes["Shop.Tests.OverHttpTests.ServesTheApiOnceWiredUp"] == "passed"
        assert outcomes["Shop.Tests.OtherTests.Later"] == "skipped"
        assert processes_in(project.root) == []

    def test_a_type_error_is_listed_once_with_its_place(self, project):
        line = project.replace(ENTITY, "Id = id;", "Id = 1;")
        assert places(self.qa(project, "typecheck")) == [(ENTITY, line, "CS0029")]

    def test_lint_has_the_place_and_rewrites_nothing(self, project):
        line = project.replace(ENTITY, "Id = id;", "Id =   id;")
        before = project.read(ENTITY)
        assert places(self.qa(project, "lint")) == [(ENTITY, line, "WHITESPACE")]
        assert project.read(ENTITY) == before


@pytest.mark.toolchain
def test_awkward_names_and_old_dialects_without_a_solution(scratch, adapter):
    old = "<LangVersion>7.3</LangVersion><GenerateDocumentationFile>true</GenerateDocumentationFile>"
    scratch.write(
        {
            "nuget.config": hosts.NO_FEEDS,
            "old/.editorconfig": "[*]\nindent_style=tab\n[*.{cs,vb}]\nend_of_line=crlf\ncharset=utf-8-bom\n",
            "old/2nd-shop/2nd-shop.csproj": hosts.csproj(old),
            "old/Checks/Checks.csproj": hosts.runnable_csproj(
                adapter, "../2nd-shop/2nd-shop.csproj", "MSTest.TestFramework", old
            ),
            "Shop/Shop.csproj": hosts.web_csproj(),
            "Shop/Program.cs": "WebApplication.Create(args).Run();\n\ninternal  sealed record Forecast;\n",
            "Shop.Tests/Shop.Tests.csproj": hosts.runnable_csproj(adapter, "../Shop/Shop.csproj", "xunit"),
        }
    )

    def scaffold(name, fields, folder="Shop", **arguments):
        scratch.call("execute_scaffolding", sliceName=name, fields=fields, targetDir=folder, **arguments)

    words = ("type", "class", "default", "from", "field", "value", "entity", "note", "Año")
    kinds = ("string", "integer", "number", "boolean", "datetime")
    fields = [{"name": name, "type": kinds[index % 5]} for index, name in enumerate(words)]
    names = (
        "classes errors lists news responses strings tasks data x shops notes forecasts applications routes"
    )
    for name in names.split():
        scaffold(name, fields)
    scaffold("flags", [{"name": "on", "type": "boolean"}])
    scaffold("drafts", FIELDS[5:])
    twenty = [
        {"name": f"field {n}", "type": kinds[n % 5], "description": "Some words. " * 9} for n in range(20)
    ]
    scaffold("customer loyalty reward programmes", twenty)
    for layer in LAYERS:
        scaffold(f"only {layer}", FIELDS, layer=layer)
    scaffold("orders", FIELDS + fields, "old/2nd-shop")
    scaffold("event", None, "old/2nd-shop")

    result = scratch.call("run_quality_assurance", stack="dotnet", cwd=".", checks=["test", "lint"])
    # The one finding is the host's own, and shows that lint did look at the files.
    assert [(check["status"], places(check)) for check in result["results"]] == [
        ("passed", []),
        ("failed", [("Shop/Program.cs", 3, "WHITESPACE")]),
    ], result
    outcomes = scratch.read(result["results"][0]["logFile"].removesuffix(".log") + ".tests.json")
    assert "Checks.Features.Orders.OrdersHandlerTests.ServesWhatWasPosted" in outcomes
    assert "Shop.Tests.Features.Tasks.TaskEntityTests.KeepsItsValues" in outcomes
    assert scratch.call("check_architecture", strict=True)["violations"] == []


@pytest.mark.toolchain
def test_a_new_host_builds_and_its_packages_are_never_fetched(scratch, adapter, monkeypatch, tmp_path):
    monkeypatch.setenv("NUGET_PACKAGES", str(tmp_path / "packages"))
    # A restore that used this feed would fail in other words: the folder does not exist.
    feed = hosts.NO_FEEDS.replace("<clear />", f'<clear /><add key="own" value="{tmp_path}/feed" />')
    scratch.write({"nuget.config": feed}).call("execute_scaffolding", stack="dotnet", sliceName="orders")
    [check] = scratch.call("run_quality_assurance")["results"]
    assert check["status"] == "skipped"
    assert "NU1101: Unable to find package" in check["skipReason"]
    assert "run `dotnet restore`" in check["skipReason"]

    scratch.write(
        {f"{TESTS}/Shop.Tests.csproj": hosts.runnable_csproj(adapter, "../../src/Shop/Shop.csproj", "xunit")}
    )
    [check] = scratch.call("run_quality_assurance", cwd="src/Shop")["results"]
    assert check["status"] == "passed", check
    assert check["passedTests"] == 10, check
