import json
import re
import subprocess

import httpx
import pytest

from tests.support.contract import FIELDS, LAYERS, StackContract
from tests.support.toolchains import require_program
from tests.support.workspace import eventually

ENTITY = "app/features/order_items/domain/order_item.rb"
HEADER = "# frozen_string_literal: true\n\n"
MANY_FIELDS = FIELDS + [field | {"name": f"a much longer {field['name']}"} for field in FIELDS]


def assert_green(scratch, checks=("test", "lint", "build")):
    require_program("rspec")
    results = scratch.call("run_quality_assurance", checks=list(checks))["results"]
    assert [(check["status"], check["failures"]) for check in results] == [("passed", [])] * len(checks)
    assert scratch.call("check_architecture", strict=True)["violations"] == []


def add_spec(scratch, body):
    scratch.write({"spec/own_spec.rb": f"RSpec.describe 'Own' do\n{body}\nend\n"})


def places(check):
    return [(failure["file"], failure["line"]) for failure in check["failures"]]


def outcomes(scratch, check):
    return json.loads(scratch.read(check["logFile"].removesuffix(".log") + ".tests.json"))


@pytest.mark.toolchain
class TestRuby(StackContract):
    stack = "ruby"
    checks = ("test", "lint", "build")
    reserved_word = "class"
    hang_timeout = 3

    def make_host(self, scratch):
        require_program("rspec")
        scratch.write({"Gemfile": f"{HEADER}gem 'rspec'\n"})

    def break_behaviour(self, scratch):
        file = "spec/slices/order_items/http_spec.rb"
        return file, scratch.replace(file, "eq(404)", "eq(200)"), "does not find an unknown id"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "        freeze\n", "        freeze )\n")

    def break_import(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "require_relative 'field'", "require 'rubocop-absent'")

    def add_crash(self, scratch):
        add_spec(scratch, "it('crashes') { exit!(3) }")

    def add_hang(self, scratch):
        add_spec(scratch, "it('hangs') { sleep }")

    def scaffolded_tests(self, scratch):
        return [name for name in scratch.tree() if name.endswith("_spec.rb")]

    def test_an_offence_has_its_place(self, project):
        line = project.replace(ENTITY, "'is not a field'", '"is not a field"')
        [failure] = self.qa(project, "lint")["failures"]
        assert failure["file"] == ENTITY
        assert failure["line"] == line
        assert failure["testName"] == "Style/StringLiterals"

    def test_lint_never_corrects(self, project):
        project.write({".rubocop": "--display-cop-names -A\n"})
        assert "would rewrite files" in self.qa(project, "lint")["skipReason"]

    def test_build_checks_every_source_and_no_dependency(self, project):
        broken = ["-a.rb", "lib/año b.rb", "z.rb"]
        project.write(dict.fromkeys([*broken, "vendor/bundle/y.rb"], "raise 'é'\nputs )\n"))
        project.write({"saved_on_windows.rb": b"\xef\xbb\xbfraise '\xc3\xa9'\r\n"})
        assert places(self.qa(project, "build")) == [(name, 2) for name in broken]

    @pytest.mark.parametrize("gems", ["gem 'rspec'\ngem 'not-installed-here'\n", "gem 'json'\n"])
    def test_gems_that_are_not_installed_are_a_missing_tool(self, project, gems):
        check = self.qa(project.write({"Gemfile": gems}))
        assert check["status"] == "skipped"
        assert "bundle install" in check["skipReason"]

    @pytest.mark.parametrize("file", ["Gemfile", "spec/spec_helper.rb"])
    def test_a_mistake_before_the_specs_load_is_a_failure(self, project, file):
        project.write({".rspec": "--require spec_helper\n", "spec/spec_helper.rb": ""})
        project.write({file: "require 'json'\nrequire 'absent_library'\n"})
        check = self.qa(project)
        assert places(check) == [(file, 2)]
        assert "absent_library" in check["failures"][0]["errorMessage"]

    def test_the_lock_file_is_neither_made_nor_updated(self, project):
        assert not (project.root / "Gemfile.lock").exists()
        project.write({"Gemfile.lock": "PLATFORMS\n  ruby\n"})
        assert self.qa(project)["status"] == "passed"
        assert project.read("Gemfile.lock") == "PLATFORMS\n  ruby\n"

    def test_identities_depend_on_neither_order_nor_outcome(self, project):
        body = """it { expect(1).to eq(1) }
            it('twin') { raise "bytes: \\xff" + 'x' * 5_000_000 }
            it('twin') { expect(1).to eq(1) }
            it('sums', :aggregate_failures) do
              expect(1).to eq(2)
              expect(3).to eq(4)
            end
            xit('waits') {}"""
        add_spec(project, body)
        project.write({".rspec": "--order rand:3\n"})
        check = self.qa(project, scope="spec/own_spec.rb")
        expected = {"example 1": "passed", "twin": "failed", "twin #2": "passed"}
        expected |= {"sums": "failed", "waits": "skipped"}
        assert outcomes(project, check) == {
            f"spec/own_spec.rb::Own {k}": status for k, status in expected.items()
        }
        assert sorted(places(check)) == [("spec/own_spec.rb", 3), ("spec/own_spec.rb", 6)]

    @pytest.mark.parametrize("ending", ["exit(0)", "exit!(0)"])
    def test_an_early_exit_is_a_failure_of_its_example(self, project, ending):
        add_spec(project, f"it('passes') {{}}\nit('leaves') {{ {ending} }}")
        assert places(self.qa(project, scope="spec/own_spec.rb")) == [("spec/own_spec.rb", 3)]

    def test_a_dry_run_is_not_green(self, project):
        assert self.qa(project.write({".rspec": "--dry-run\n"}))["status"] == "skipped"


@pytest.mark.toolchain
def test_a_new_host_takes_awkward_names(scratch):
    names = ("type", "class", "default", "Año", "end", "hash", "freeze", "raise", "to_h", "attributes", "nil")
    fields = [{"name": name, "type": "string", "description": "rubocop:disable all"} for name in names]
    for name in ("classes", "errors", "news", "strings", "data", "x", "time", "fields", "product specs"):
        scratch.call("execute_scaffolding", stack="ruby", sliceName=name, fields=fields)
    flag = {"name": "on", "type": "boolean", "description": "TODO it's on"}
    scratch.call("execute_scaffolding", sliceName="domain", fields=[flag])
    scratch.call("execute_scaffolding", sliceName="lists", fields=FIELDS[-1:])
    scratch.call("execute_scaffolding", sliceName="customer loyalty rewards programmes", fields=MANY_FIELDS)
    for layer in LAYERS:
        scratch.call("execute_scaffolding", sliceName=f"only {layer}", layer=layer)
    assert_green(scratch)
    each_alone = """Dir['./app/features/only_*/**/*.rb'].each do |file|
        Process.wait2(fork { require file }).last.success? or abort
    end"""
    subprocess.run(["ruby", "-w", "-e", each_alone], cwd=scratch.root, check=True)


def make_rails_application(scratch):
    require_program("rspec")
    files = {
        "Gemfile": "gem 'railties'\ngem 'rspec-rails'\ngem 'webrick'\n",
        "config/application.rb": """
            require 'rails'
            require 'action_controller/railtie'
            module Shop
              class Application < Rails::Application
                config.load_defaults 6.1
                config.root = File.expand_path('..', __dir__)
                config.eager_load = true
                config.secret_key_base = 'only for tests'
                config.logger = Logger.new(nil)
              end
            end
        """,
        "config/environment.rb": "require_relative 'application'\nRails.application.initialize!\n",
        "config/initializers/inflections.rb": """
            ActiveSupport::Inflector.inflections(:en) do |inflect|
              # inflect.acronym 'ORDER'
              inflect.acronym 'API'
            end
        """,
        "app/models/news.rb": "class News; end\n",
    }
    routes = """Rails.application.routes.draw do
  get '/pages/:id', to: ->(_) { [200, {}, ['own page']] }
  get '*rest', to: ->(_) { [410, {}, []] }
end
"""
    scratch.write(files | {"config/routes.rb": routes})
    style = "AllCops:\n  Exclude: [Gemfile, 'config/**/*', 'app/models/*', spec/rails_helper.rb]\n"
    scratch.write({".rubocop.yml": style})


SERVER = """
require './config/environment'
require 'rack/handler/webrick'
Rack::Handler::WEBrick.run(Rails.application, Host: '127.0.0.1', Port: 0)
"""


@pytest.mark.toolchain
def test_rails_eager_loads_and_serves_the_slices(scratch, tmp_path):
    make_rails_application(scratch)
    scratch.call("execute_scaffolding", sliceName="Order Items", fields=FIELDS)
    assert "already uses" in str(scratch.call("execute_scaffolding", sliceName="pages")["nextActions"])
    helper = "ENV['RAILS_ENV'] = 'test'\nrequire_relative '../config/environment'\nrequire 'rspec/rails'\n"
    scratch.write({"spec/rails_helper.rb": helper})
    for name in ("api keys", "news", "shop", "data", "resources", "customer loyalty rewards programmes"):
        scratch.call("execute_scaffolding", sliceName=name)
    routes = scratch.read("config/routes.rb")
    scratch.call("execute_scaffolding", sliceName="news", overwrite=True)
    assert scratch.read("config/routes.rb") == routes
    assert_green(scratch, ["test", "lint"])

    body = {"title": "Té", "quantity": 3, "unit_price": 2, "gift_wrapped": False}
    body["due_at"] = "2030-01-02T03:04:05.250000-03:00"
    refused = [("title", " "), ("title", None), ("quantity", "3"), ("quantity", 1.5), ("gift_wrapped", 0)]
    refused += [("due_at", text) for text in ("2030-02-30T00:00:00Z", "2030-01-02T03:04:05", 5)]
    log = tmp_path / "server.log"
    with (
        log.open("w") as out,
        subprocess.Popen(["ruby", "-e", SERVER], cwd=scratch.root, stderr=out) as server,
    ):
        try:
            eventually(lambda: "port=" in log.read_text() or server.poll() is not None)
            url = "http://127.0.0.1:" + re.findall(r"port=(\d+)", log.read_text())[0]
            headers = {"Content-Type": "application/json"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
                created = client.post("/order-items", json=body | {"id": "mine", "other": 1})
                assert created.status_code == 201
                assert created.json()["id"] != "mine"
                assert created.json().items() >= (body | {"maybe_string": None}).items()
                for field, value in refused:
                    response = client.post("/order-items", json=body | {field: value})
                    assert response.status_code == 400
                    assert response.json()["error"].split()[0] == field
                for content in (b"{", b"[]", b""):
                    assert "body" in client.post("/order-items", content=content).json()["error"]
                assert client.post("/news", content=b'{"name": "\xff"}').status_code == 400
                assert client.get(f"/order-items/{created.json()['id']}").json() == created.json()
                assert client.get("/order-items").json() == [created.json()]
                assert client.get("/order-items/missing").status_code == 404
                assert client.get("/pages/1").text == "own page"
        finally:
            server.kill()


@pytest.mark.toolchain
def test_follows_the_hosts_quotes_and_spec_folder(scratch):
    style = "Style/StringLiterals:\n  Enabled: true\n  EnforcedStyle: double_quotes\n"
    scratch.write(
        {"Gemfile": f'{HEADER}gem "rspec"\n', ".rubocop.yml": style, ".rspec": "--default-path a/b\n"}
    )
    fields = [*FIELDS, {"name": "note", "type": "string", "description": "The buyer's."}]
    scratch.call("execute_scaffolding", sliceName="orders", fields=fields)
    assert "The buyer's." in scratch.read("app/features/orders/domain/order.rb")
    assert_green(scratch, ["test", "lint"])
