import os
import shutil

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.contract import FIELDS, LAYERS, StackContract
from tests.support.toolchains import require_program

ENTITY = "lib/web_shop/order_items/domain/order_item.ex"
FORMATTER = '[\n  inputs: ["{lib,test}/**/*.{ex,exs}"]\n]\n'
# The few functions of Phoenix that a scaffolded controller and its test call.
PHOENIX = """
    defmodule Phoenix.Controller do
      @statuses %{created: 201, bad_request: 400, not_found: 404}
      def put_status(conn, status), do: %{conn | status: Map.fetch!(@statuses, status)}
      def json(conn, body), do: %{conn | body: body}
    end

    defmodule Phoenix.ConnTest do
      def build_conn, do: %{status: 200, body: nil}
      def json_response(%{status: status, body: body}, status), do: body
    end
"""
WEB = """
    defmodule APIShopWeb do
      def controller, do: quote(do: import(Phoenix.Controller))
      defmacro __using__(which), do: apply(__MODULE__, which, [])
    end
"""


def mix_exs(module, settings):
    project = f'def project, do: [version: "0.1.0", {settings}]'
    return f"defmodule {module}.MixProject do\n  use Mix.Project\n  {project}\nend\n"


def qa(scratch, check="test", **arguments):
    return scratch.call("run_quality_assurance", checks=[check], **arguments)["results"][0]


def places(check):
    return [(failure["file"], failure["line"]) for failure in check["failures"]]


def assert_green(scratch, *checks):
    results = scratch.call("run_quality_assurance", checks=list(checks))["results"]
    assert [(check["status"], check["failures"]) for check in results] == [("passed", [])] * len(checks)
    assert scratch.call("check_architecture", strict=True)["violations"] == []


@pytest.mark.toolchain
class TestElixir(StackContract):
    stack = "elixir"
    reserved_word = "application"

    def make_host(self, scratch):
        require_program("elixir")
        scratch.write({"mix.exs": mix_exs("WebShop", "app: :web_shop"), ".formatter.exs": FORMATTER})

    def break_behaviour(self, scratch):
        file = "test/web_shop/order_items/order_item_test.exs"
        return file, scratch.replace(file, "quantity == 3", "quantity == 4"), "keeps what it is given"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "@enforce_keys [:id]", "@enforce_keys [:id, , 1]")

    def break_import(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "@enforce_keys", "import Absent\n  @enforce_keys")

    def add_crash(self, scratch):
        self.add_test(scratch, 'test "z", do: System.halt(3)')

    def add_hang(self, scratch):
        self.add_test(scratch, 'test "z", do: Process.sleep(:infinity)')

    def add_test(self, scratch, body):
        scratch.write({"test/z_test.exs": f"defmodule ZTest do\n  use ExUnit.Case\n  {body}\nend\n"})

    def scaffolded_tests(self, scratch):
        return [name for name in scratch.tree() if name.endswith("_test.exs")]

    def test_a_warning_fails_typecheck_after_it_was_built(self, project):
        project.write({"lib/a b.ex": "defmodule A do\n  def f(x), do: 1\n  def g, do: Absent.call()\nend\n"})
        assert qa(project, "build")["status"] == "passed"
        assert sorted(places(qa(project, "typecheck"))) == [("lib/a b.ex", 2), ("lib/a b.ex", 3)]

    @pytest.mark.parametrize("check", ["build", "lint"])
    def test_a_syntax_error_has_its_place(self, project, check):
        assert [self.break_syntax(project)] == places(qa(project, check))

    def test_an_unformatted_line_has_its_place_and_is_left_alone(self, project):
        line = project.replace(ENTITY, "@enforce_keys [:id]", "@enforce_keys [ :id ]")
        assert places(qa(project, "lint")) == [(ENTITY, line)]
        assert "[ :id ]" in project.read(ENTITY)

    def test_a_formatter_without_inputs_is_not_green(self, project):
        project.write({".formatter.exs": '[inputs: ["source/*.ex"]]'})
        assert qa(project, "lint")["status"] == "skipped"

    def test_an_edit_that_keeps_size_and_time_is_compiled(self, project):
        assert qa(project)["status"] == "passed"
        before = (project.root / ENTITY).stat()
        project.replace(ENTITY, '"" -> {:error', "[] -> {:error")
        os.utime(project.root / ENTITY, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert "refuses blank text" in " ".join(failure["testName"] for failure in qa(project)["failures"])

    def test_every_kind_of_outcome_is_reported(self, project):
        tests = r"""
            defmodule ZTest do
              use ExUnit.Case
              test "raises in the library", do: WebShop.OrderItems.Domain.OrderItem.new(1, 2)
              test "bytes \"é\"", do: flunk(<<"a\tb\n", 0, "é">>)
              test "linked" do
                spawn_link(fn -> raise "lost" end)
                Process.sleep(:infinity)
              end
              @tag :skip
              test "skipped", do: :ok
              test "later"
            end
            defmodule SetUpTest do
              use ExUnit.Case
              setup_all do: raise("no database")
              test "never runs", do: :ok
            end
        """
        check = qa(project.write({"test/z_test.exs": tests}), scope="test/z_test.exs")
        assert check["totalTests"] == 6
        assert check["failedTestsCount"] == 5
        assert check["skippedTests"] == 1
        found = {failure["testName"]: failure for failure in check["failures"]}
        assert found["ZTest test raises in the library"]["file"] == ENTITY
        assert "a\tb" in found['ZTest test bytes "é"']["errorMessage"]
        assert found["ZTest test linked"]["line"] == 6
        assert found["SetUpTest test never runs"]["line"] == 15

    def test_a_test_file_that_does_not_compile_has_its_place(self, project):
        self.add_test(project, 'test "z", do: absent(1)')
        assert places(qa(project)) == [("test/z_test.exs", 3)]

    def test_exiting_early_with_zero_is_not_green(self, project):
        self.add_test(project, 'test "z", do: System.halt(0)')
        assert qa(project)["status"] == "failed"

    @pytest.mark.parametrize(
        ("check", "source"),
        [("test", '"~> 1.4"'), ("typecheck", 'git: "../absent"'), ("lint", 'git: "../absent"')],
    )
    def test_an_unfetched_dependency_is_a_missing_tool(self, project, check, source):
        project.replace("mix.exs", "app: ", f"deps: [{{:jason, {source}}}], app: ")
        project.replace(".formatter.exs", "inputs:", "import_deps: [:jason], inputs:")
        result = qa(project, check)
        assert result["status"] == "skipped", result
        assert "mix deps.get" in result["skipReason"]
        assert not (project.root / "deps").exists()


@pytest.mark.toolchain
def test_awkward_names_and_single_layers_give_clean_code_in_a_new_host(scratch):
    require_program("elixir")
    words = ("type", "class", "default", "do", "end", "nil", "true", "fn", "when", "in", "not", "Año")
    fields = [{"name": word, "type": "string"} for word in words]
    for name in ("classes", "errors", "lists", "news", "responses", "strings", "tasks", "data", "x", "shops"):
        scratch.call("execute_scaffolding", stack="elixir", sliceName=name, fields=fields)
    for name, given in {
        "flags": [{"name": "do", "type": "boolean"}],
        "repositories": [{"name": "at", "type": "datetime", "required": False}],
        "customer loyalty reward programme enrolment confirmations": FIELDS,
        "wide": [field | {"name": f"{field['name']} {n * 40}"} for field in FIELDS for n in "ab"],
    }.items():
        scratch.call("execute_scaffolding", sliceName=name, fields=given)
    for layer in LAYERS:
        scratch.call("execute_scaffolding", sliceName=f"only {layer}", layer=layer)
    assert_green(scratch, "lint", "typecheck", "test")


@pytest.mark.toolchain
def test_fits_a_phoenix_umbrella(scratch):
    require_program("elixir")
    shared = 'build_path: "../../_build", deps_path: "../../deps"'
    uses = '[{:phoenix, path: "../../vendor/phoenix"}, {:api_shop, in_umbrella: true}]'
    scratch.write(
        {
            "mix.exs": mix_exs("Umbrella", 'apps_path: "apps"'),
            ".formatter.exs": '[inputs: ["apps/*/{lib,test}/**/*.{ex,exs}"]]',
            "vendor/phoenix/mix.exs": mix_exs("Phoenix", "app: :phoenix"),
            "vendor/phoenix/lib/phoenix.ex": PHOENIX,
            "apps/api_shop/mix.exs": mix_exs("APIShop", f"app: :api_shop, {shared}"),
            "apps/api_shop_web/mix.exs": mix_exs("APIShopWeb", f"app: :api_shop_web, deps: {uses}, {shared}"),
            "apps/api_shop_web/lib/api_shop_web.ex": WEB,
            "apps/api_shop_web/test/test_helper.exs": "ExUnit.start()\n",
        }
    )
    result = scratch.call("execute_scaffolding", sliceName="order items", fields=FIELDS)
    assert 'resources "/order-items", OrderItemController' in " ".join(result["nextActions"])
    assert (scratch.root / "apps/api_shop_web/lib/api_shop_web/controllers/order_item_controller.ex").exists()
    scratch.call("execute_scaffolding", sliceName="customer loyalty reward programme enrolment confirmations")
    assert_green(scratch, "test", "typecheck", "lint")
    assert qa(scratch, scope="apps/api_shop_web")["totalTests"] == 6

    file = "apps/api_shop/lib/api_shop/order_items.ex"
    line = scratch.replace(file, "do: {InMemoryRepository, __MODULE__}", 'do: raise("no store")')
    assert set(places(qa(scratch))) == {(file, line)}
    scratch.replace(file, 'raise("no store")', "absent()")
    assert set(places(qa(scratch))) == {(file, line)}


@pytest.mark.parametrize(
    ("files", "path", "module"),
    [
        ({"mix.exs": '# app: :old\nurl: "#x", app: :my_app'}, "lib/my_app", "MyApp"),
        ({"mix.exs": "\ufeffdefmodule A.B.Mixfile do\r\n@app :a_b\r\n[app: @app]"}, "lib/a_b", "A.B"),
        ({"mix.exs": "app: :db", "lib/db.ex": "defmodule DB.Error do\nend\ndefmodule DB do"}, "lib/db", "DB"),
        ({"mix.exs": 'app: :a, deps: [{:phoenix, "~> 1.7"}]'}, "lib/a", "A"),
        ({"mix.exs": 'apps_path: "parts"', "parts/x/mix.exs": "app: :core"}, "parts/x/lib/core", "Core"),
    ],
)
def test_finds_the_hosts_app(scratch, files, path, module):
    scratch.write(files).call("execute_scaffolding", sliceName="orders")
    assert scratch.read(f"{path}/orders.ex").startswith(f"defmodule {module}.Orders do")
    assert (scratch.root / path / "orders/presentation/handler.ex").exists()


def test_tests_go_where_mix_looks(scratch):
    scratch.write({"mix.exs": 'app: :a, test_paths: ["spec"]'}).call(
        "execute_scaffolding", sliceName="orders"
    )
    assert (scratch.root / "spec/a/orders/order_test.exs").exists()


def test_a_phoenix_app_gets_a_controller(scratch):
    scratch.write({"mix.exs": 'app: :api_shop, deps: [{:phoenix, "~> 1.7"}]', "lib/api_shop_web.ex": WEB})
    scratch.call("execute_scaffolding", sliceName="orders")
    assert "use APIShopWeb, :controller" in scratch.read("lib/api_shop_web/controllers/order_controller.ex")


def test_an_app_that_can_not_be_told_is_asked_for(scratch):
    scratch.write({"mix.exs": 'apps_path: "apps"', "apps/a/mix.exs": "app: :a", "apps/b/mix.exs": "app: :b"})
    with pytest.raises(HexaCoreError, match=r"several apps \(apps/a, apps/b\); choose one with targetDir"):
        scratch.call("execute_scaffolding", sliceName="orders")
    scratch.call("execute_scaffolding", sliceName="orders", targetDir="apps/b")
    assert (scratch.root / "apps/b/lib/b/orders.ex").exists()

    shutil.rmtree(scratch.root / "apps")
    with pytest.raises(HexaCoreError, match="does not spell out its app's name"):
        scratch.write({"mix.exs": "app: name()"}).call("execute_scaffolding", sliceName="orders")
