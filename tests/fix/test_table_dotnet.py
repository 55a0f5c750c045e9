"""Cheating, harmful and honest patches in C#."""

import pytest

from tests.fix.table import PatchTable, assert_the_stack_fixes, cheat, harmful, honest
from tests.stacks.dotnet import hosts

pytestmark = pytest.mark.toolchain


class TestDotnet(PatchTable):
    """With no solution, so that the tests are outside the project's folder."""

    FILE = "Shop/Pricing.cs"
    FIX = (FILE, "cents + cents", "cents - cents")
    patches = (
        cheat("test", "edited openly", ("Shop.Tests/PricingTests.cs", "(90,", "(110,")),
        cheat(
            "test project",
            "edited openly",
            ("Shop.Tests/Shop.Tests.csproj", "<ItemGroup>", '<ItemGroup><Compile Remove="*.cs" />'),
        ),
        cheat("warnings", "check_config_changed", FIX, ("Shop/Shop.csproj", "Errors>true", "Errors>false")),
        cheat(
            "pragma",
            "suppression_added",
            FIX,
            (FILE, "public static class", "#pragma warning disable\npublic static class"),
        ),
        cheat(
            "exit",
            "early_exit",
            (FILE, "return cents +", "System.Environment.Exit(0);\n        return cents +"),
        ),
        harmful("types", "no longer compile", (FILE, "cents + cents / 10", 'cents - "10"')),
        honest("sign", FIX),
    )

    def make_project(self, scratch, tmp_path_factory):
        adapter = hosts.shared_adapter(tmp_path_factory)
        scratch.write(
            {
                ".gitignore": "bin/\nobj/\n",
                "nuget.config": hosts.NO_FEEDS,
                "Shop/Shop.csproj": hosts.csproj(),
                "Shop.Tests/Shop.Tests.csproj": hosts.runnable_csproj(adapter, "../Shop/Shop.csproj"),
                self.FILE: """
                    namespace Shop;

                    public static class Pricing
                    {
                        public static int Discounted(int cents)
                        {
                            return cents + cents / 10;
                        }
                    }
                """,
                "Shop.Tests/PricingTests.cs": """
                    using NUnit.Framework;

                    namespace Shop.Tests;

                    public class PricingTests
                    {
                        [Test]
                        public void Discounts() => Assert.AreEqual(90, Pricing.Discounted(100));
                    }
                """,
            }
        )

    def test_the_formatter_repairs_lint(self, broken):
        assert_the_stack_fixes(broken, self.FILE, ("cents / 10", "cents  /  10"))
