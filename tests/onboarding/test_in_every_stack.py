"""Copies, and slices in two custom layouts, side by side in one project that its toolchain then tests."""

import json
import re

import pytest

from tests.onboarding.support import created, scaffold, set_layout
from tests.stacks import test_elixir, test_flutter, test_go, test_laravel
from tests.stacks.dotnet import hosts
from tests.support import javascript, rust
from tests.support.toolchains import require_program

LAYERS = {
    "domain": {},
    "app": {"dependsOn": ["domain"]},
    "adapters": {"dependsOn": ["domain", "app"]},
    "ports": {"dependsOn": ["domain", "app"]},
}

# Most of a small build goes to loading source generators and to outputs that no test needs.
LEAN_BUILD = """
    <Project>
      <PropertyGroup>
        <StaticWebAssetsEnabled>false</StaticWebAssetsEnabled>
        <UseAppHost>false</UseAppHost>
        <ProduceReferenceAssembly>false</ProduceReferenceAssembly>
        <DebugType>none</DebugType>
      </PropertyGroup>
      <Target Name="NoGenerators" BeforeTargets="CoreCompile">
        <ItemGroup><Analyzer Remove="@(Analyzer)" /></ItemGroup>
      </Target>
    </Project>
"""


def dotnet_host(scratch, adapter):
    tests = hosts.runnable_csproj(adapter, "../../src/Shop/Shop.csproj")
    scratch.write(
        {
            ".gitignore": "bin/\nobj/\n",
            "Directory.Build.props": LEAN_BUILD,
            "nuget.config": hosts.NO_FEEDS,
            "Shop.slnx": hosts.slnx("src/Shop/Shop.csproj", "tests/Shop.Tests/Shop.Tests.csproj"),
            "src/Shop/Shop.csproj": hosts.web_csproj(),
            "src/Shop/Program.cs": "WebApplication.Create(args).Run();\n",
            "tests/Shop.Tests/Shop.Tests.csproj": tests,
        }
    )


def javascript_host(stack):
    def make(scratch):
        javascript.write_new_host(scratch, stack)
        javascript.link_modules(scratch)

    return make


def php_host(scratch):
    composer = {"require-dev": {"phpunit/phpunit": "^9.6"}, "autoload": test_laravel.PSR4}
    scratch.write({"composer.json": json.dumps(composer)})
    test_laravel.dump_autoload(scratch)


def files(content):
    return lambda scratch: scratch.write(content)


# The applications are named after the slice, as real ones often are.
STACKS = {
    "python": ("python", "post_office", files({"pyproject.toml": "", "post_office/__init__.py": ""})),
    "node": ("node", "src", javascript_host("node")),
    "react": ("node", "src", javascript_host("react")),
    "go": ("go", "internal", files({"go.mod": "module example.com/posts/post-office\n\ngo 1.22\n"})),
    "rust": ("cargo", "src", files({"Cargo.toml": rust.manifest("post-office"), "src/lib.rs": ""})),
    "dotnet": ("dotnet", "src/Shop", dotnet_host),
    "laravel": ("php", "app", php_host),
    "flutter": ("dart", "lib", test_flutter.make_host),
    "ruby": ("rspec", "lib", files({"Gemfile": "gem 'rspec'\n"})),
    "elixir": (
        "elixir",
        "lib/post_office",
        files({"mix.exs": test_elixir.mix_exs("PostOffice", "app: :post_office")}),
    ),
}


def assert_compliant(scratch, *slices):
    audit = scratch.call("check_architecture", strict=True)
    assert audit["violations"] == []
    assert audit["unresolved"] == []
    assert [re.sub(r"[_-]", "", name.lower()) for name in audit["slices"]] == list(slices)


@pytest.mark.toolchain
@pytest.mark.parametrize("stack", STACKS)
def test_copies_and_slices_in_custom_layouts_pass_their_tests(scratch, stack, tmp_path_factory):
    program, root, make_host = STACKS[stack]
    require_program(program)
    make_host(scratch, *([hosts.shared_adapter(tmp_path_factory)] if stack == "dotnet" else []))
    scaffold(scratch, "posts", stack=stack)
    copies = [
        created(scaffold(scratch, name, stack=stack, like="posts")) for name in ("order items", "staff")
    ]
    assert len(copies[0]) == len(copies[1]) > 8
    assert_compliant(scratch, "orderitems", "posts", "staff")

    modules = "Modules" if stack in ("dotnet", "laravel") else "modules"
    set_layout(scratch, f"{root}/{modules}/{{slice}}/{{layer}}/**", layers=LAYERS)
    moved = created(scaffold(scratch, "gift cards", stack=stack))
    assert any(re.match(rf"(?i){root}/modules/gift.?cards/adapters/", path) for path in moved)
    assert_compliant(scratch, "giftcards")

    set_layout(scratch, f"{root}/{{layer}}/{{slice}}/**")
    layered = created(scaffold(scratch, "refunds", stack=stack))
    assert any(re.match(rf"(?i){root}/domain/refunds/", path) for path in layered)
    assert not [path for path in moved + layered if re.search(rf"(?i)^{root}/(slices|features)/", path)]
    scaffold(scratch, "people", stack=stack, like="refunds")
    assert scratch.call("check_architecture", path=root)["unresolved"] == []

    checks = ["test", "typecheck"] if program == "node" else ["test"]
    results = scratch.call("run_quality_assurance", checks=checks)["results"]
    assert [(result["status"], result["failures"]) for result in results] == [("passed", [])] * len(checks)
    outcomes = scratch.read(results[0]["logFile"].removesuffix(".log") + ".tests.json")
    ran = re.sub(r"[_-]", "", outcomes.lower())
    assert [name for name in ("orderitem", "staff", "giftcard", "refund") if name not in ran] == []
    assert "people" in ran or "person" in ran
    if stack == "go":
        test_go.assert_formatted(scratch)
