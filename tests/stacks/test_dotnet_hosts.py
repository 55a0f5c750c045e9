"""How the dotnet stack fits a host, and the commands that it makes for it. No SDK is run."""

import json
import os
from pathlib import Path

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.tasks.checks.commands import build_invocation
from hexacore.workspace.processes import MissingProgramError
from hexacore.workspace.projects import choose_project, detect_projects
from tests.stacks.dotnet.hosts import csproj, packaged_csproj, slnx, web_csproj

APP, TESTS = "src/Shop/Shop.csproj", "tests/Shop.Tests/Shop.Tests.csproj"
PAIR = {APP: csproj(), TESTS: packaged_csproj(r"..\..\src\Shop\Shop.csproj")}
ENTITY = "src/Shop/Features/Orders/Domain/Order.cs"
ENTITY_TESTS = "tests/Shop.Tests/Features/Orders/OrderTests.cs"
SLN = (
    "\ufeff\r\nMicrosoft Visual Studio Solution File, Format Version 12.00\r\n"
    'Project("{2150E333}") = "src", "src", "{1}"\r\nEndProject\r\n'
    'Project("{FAE04EC0}") = "Shop", "src\\Shop\\Shop.csproj", "{2}"\r\nEndProject\r\n'
    'Project("{FAE04EC0}") = "Shop.Tests", "tests\\Shop.Tests\\Shop.Tests.csproj", "{3}"\r\nEndProject\r\n'
).encode()
SOLUTIONS = {"sln": {"Shop.sln": SLN}, "slnx": {"Shop.slnx": slnx(APP, TESTS)}, "none": {}}


def preview(scratch, name="orders", **arguments):
    result = scratch.call("execute_scaffolding", sliceName=name, dryRun=True, **arguments)
    return {file["path"]: file["content"] for file in result["files"]}


def command(scratch, check="test", cwd=None, scope=None):
    workspace = scratch.context().workspace
    project = choose_project(workspace, "dotnet", cwd, "cwd")
    variables = {"scratch": [str(scratch.root / ".hexagen/scratch")], "reportDir": ["reports"]}
    call = build_invocation(
        workspace, project, check, project.settings.checks[check].run, {}, variables, scope
    )
    return [word.replace(f"{scratch.root}/", "") for word in call.argv]


@pytest.mark.parametrize("solution", SOLUTIONS)
@pytest.mark.parametrize("folder", [None, ".", "src/Shop", "tests/Shop.Tests"])
def test_an_app_and_its_tests_are_one_project(scratch, solution, folder):
    scratch.write(PAIR | SOLUTIONS[solution])
    assert len(detect_projects(scratch.context().workspace)) == 1
    files = preview(scratch, stack="dotnet", targetDir=folder)
    assert "namespace Shop.Features.Orders.Domain;" in files[ENTITY]
    assert "namespace Shop.Tests.Features.Orders;" in files[ENTITY_TESTS]
    assert all("/Features/Orders/" in path for path in files)


def test_several_candidates_are_listed_and_one_can_be_chosen(scratch):
    projects = {
        "Api/Api.csproj": web_csproj(),
        "Admin/Admin.csproj": web_csproj(),
        "Core/Core.csproj": csproj(),
        "Defaults/Defaults.csproj": csproj(items='<FrameworkReference Include="Microsoft.AspNetCore.App" />'),
    }
    scratch.write(projects | {"Shop.slnx": slnx(*projects)})
    with pytest.raises(
        HexaCoreError, match=r"2 projects .*\(Admin/Admin.csproj, Api/Api.csproj\).*targetDir"
    ):
        preview(scratch)
    scratch.call("execute_scaffolding", sliceName="invoices", targetDir="Core")
    assert "Core/Features/Orders/Presentation/OrdersHandler.cs" in preview(scratch)
    assert "Api/Features/Orders/Presentation/OrdersEndpoints.cs" in preview(scratch, targetDir="Api")


def test_without_a_test_project_no_tests_are_written(scratch):
    result = scratch.write({"Shop.csproj": csproj()}).call("execute_scaffolding", sliceName="orders")
    assert all(file["path"].startswith("Features/Orders/") for file in result["files"])
    assert not [file for file in result["files"] if file["path"].endswith("Tests.cs")]
    assert "No tests were written" in result["nextActions"][0]


@pytest.mark.parametrize(
    ("package", "version", "words"),
    [
        ("xunit.v3", "3.1.0", ["[Fact]", "Assert.Throws<"]),
        ("NUnit", "4.3.2", ["[Test]", "Is.EqualTo("]),
        ("MSTest", "4.0.1", ["[TestMethod]", "Assert.ThrowsExactly<"]),
        ("MSTest.TestFramework", "3.1.1", ["[TestClass]", "Assert.ThrowsException<"]),
    ],
)
def test_tests_are_in_the_hosts_framework(scratch, package, version, words):
    scratch.write(PAIR | {TESTS: packaged_csproj("../../src/Shop/Shop.csproj", package, version)})
    text = preview(scratch)[ENTITY_TESTS]
    assert [word for word in words if word in text] == words


def test_settings_come_from_shared_files_too(scratch):
    bare = '<Project Sdk="Microsoft.NET.Sdk"><ItemGroup>{}</ItemGroup></Project>'
    scratch.write(
        {
            "Shop.slnx": slnx(APP, TESTS),
            "Directory.Build.props": """
                <Project>
                  <PropertyGroup>
                    <TargetFramework>net8.0</TargetFramework>
                    <RootNamespace>Acme.$(MSBuildProjectName)</RootNamespace>
                    <Nullable>enable</Nullable>
                  </PropertyGroup>
                  <ItemGroup Condition="$(MSBuildProjectName.EndsWith('Tests'))">
                    <PackageReference Include="NUnit" />
                  </ItemGroup>
                </Project>
            """,
            "src/Directory.Build.props": """
                <Project>
                  <Import Project="$([MSBuild]::GetPathOfFileAbove('Directory.Build.props', '..'))" />
                </Project>
            """,
            APP: bare.format('<!-- <PackageReference Include="xunit" /> -->').encode("utf-16"),
            TESTS: bare.format('<ProjectReference Include="../../src/Shop/Shop.csproj" />'),
        }
    )
    files = preview(scratch)
    port = files["src/Shop/Features/Orders/Domain/IOrderRepository.cs"]
    assert "using System.Threading.Tasks;\n\nnamespace Acme.Shop.Features.Orders.Domain;" in port
    assert "Task<Order?>" in port
    assert "using NUnit.Framework;" in files[ENTITY_TESTS]


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({APP: "<Project>\n<PropertyGroup>"}, {}, r"src/Shop/Shop\.csproj is malformed .*line 2"),
        ({APP: '<Project ToolsVersion="15.0" />'}, {}, "not an SDK-style project"),
        ({"Shop.slnx": slnx()}, {}, "Shop.slnx has no project"),
        ({"Shop.slnx": slnx("Gone/Gone.csproj")}, {}, "no C# project that exists"),
        (PAIR, {"stack": "dotnet", "targetDir": "src/Shop/Sub"}, "inside the project src/Shop/Shop.csproj"),
        (PAIR | {ENTITY: ""}, {"name": "order"}, "would hide the entity"),
    ],
)
def test_a_host_that_cannot_take_the_slice_is_explained(scratch, files, arguments, message):
    with pytest.raises(HexaCoreError, match=message):
        preview(scratch.write(files), **arguments)


def test_line_ends_survive_overwriting(scratch):
    scratch.write(PAIR | {".editorconfig": "[*]\nend_of_line = crlf\n"})
    for _ in range(2):
        scratch.call("execute_scaffolding", sliceName="orders", overwrite=True)
        assert scratch.read(ENTITY).startswith("namespace Shop.Features.Orders.Domain;\r\n\r\n")


def test_a_new_hosts_build_output_is_ignored(scratch):
    files = preview(scratch.write({".gitignore": ".env\n"}), stack="dotnet")
    assert files[".gitignore"] == ".env\n\n/src/*/bin/\n/tests/*/bin/\nobj/\n"


def test_a_malformed_project_is_left_to_the_check_to_report(scratch):
    scratch.write(PAIR | SOLUTIONS["sln"] | {APP: "<Project>"})
    assert command(scratch, "build")[:3] == ["dotnet", "build", "Shop.sln"]


def test_no_solutions_tests_are_left_out(scratch):
    scratch.write(PAIR | {"All.slnx": slnx(APP, TESTS), "Core.slnx": slnx(APP)})
    assert command(scratch)[2] == "All.slnx"
    scratch.write({"Core.slnx": slnx(APP, "More/More.csproj"), "More/More.csproj": csproj()})
    solution = scratch.read(command(scratch)[2])
    assert [name for name in (APP, TESTS, "More/More.csproj") if name not in solution] == []


def test_a_scope_becomes_a_project_and_a_filter(scratch):
    source = (
        "namespace A.B\n{\n    // class Not\n    [TestClass] public sealed partial class CartTests { }\n}\n"
    )
    scratch.write(
        PAIR | SOLUTIONS["sln"] | {"tests/Shop.Tests/Cart.cs": source, "tests/Shop.Tests/a.txt": ""}
    )
    argv = command(scratch, scope="tests/Shop.Tests/Cart.cs")
    assert argv[2] == TESTS
    assert argv[-1] == "FullyQualifiedName~A.B.CartTests.|FullyQualifiedName~A.B.CartTests+"
    argv = command(scratch, scope="tests")
    assert argv[2] == TESTS
    assert argv[-1] == "reports"
    with pytest.raises(MissingProgramError, match="No tests ran"):
        command(scratch, scope="tests/Shop.Tests/a.txt")


def test_a_restored_project_is_not_restored_again_until_it_changes(scratch):
    outcome = json.dumps({"success": True, "projectFilePath": str(scratch.root / APP)})
    scratch.write(
        {APP: csproj(), "src/Shop/obj/project.assets.json": "{}", "src/Shop/obj/project.nuget.cache": outcome}
    )
    assert command(scratch, "build") == ["dotnet", "build", APP, "--no-restore"]
    os.utime(Path(scratch.root, "src/Shop/obj/project.assets.json"), (1, 1))
    assert "-p:RestoreSources=.hexagen/scratch/no-packages" in command(scratch, "build")


@pytest.mark.parametrize(
    ("package", "option"), [("xunit.v3", "--report-xunit-trx"), ("MSTest", "--report-trx")]
)
def test_the_testing_platform_gets_its_own_options(scratch, package, option):
    settings = {"global.json": '{\n  "test": {"runner": "Microsoft.Testing.Platform"}\n}'}
    scratch.write(PAIR | SOLUTIONS["slnx"] | settings | {TESTS: packaged_csproj(APP, package)})
    argv = command(scratch)
    assert argv[2:4] == ["--solution", "Shop.slnx"]
    assert option in argv
    assert "--logger" not in argv
