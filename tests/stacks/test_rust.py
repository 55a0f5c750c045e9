import subprocess

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.contract import FIELDS, LAYERS, StackContract
from tests.support.rust import assert_formatted, assert_green, manifest, qa
from tests.support.toolchains import TOOLCHAINS, require, require_program

SLICE = "src/slices/order_items"
ENTITY = f"{SLICE}/domain/entity.rs"


@pytest.mark.toolchain
class TestRust(StackContract):
    stack = "rust"
    reserved_word = "match"

    def make_host(self, scratch):
        require_program("cargo")
        main = '//! A shop.\n\n/// Greets.\nfn main() {\n    println!("Hello");\n}\n'
        scratch.write({"Cargo.toml": manifest(edition=2024), "src/main.rs": main, ".gitignore": "/target\n"})

    def break_behaviour(self, scratch):
        file = f"{SLICE}/tests/use_cases.rs"
        return file, scratch.replace(file, "[first, second]", "[second, first]"), "lists_in_the_order"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "    id: String,", "    id: String String,")

    def break_import(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "use super::", "use absent::Thing; use super::")

    def add_crash(self, scratch):
        scratch.write({"tests/crash.rs": "#[test]\nfn crashes() { std::process::abort() }\n"})

    def add_hang(self, scratch):
        scratch.write({"tests/hang.rs": "#[test]\nfn hangs() { loop { std::thread::park() } }\n"})

    def scaffolded_tests(self, scratch):
        tests = scratch.root.glob("src/slices/*/tests/*.rs")
        return [str(path.relative_to(scratch.root)) for path in tests if "#[test]" in path.read_text()]

    def test_zero_tests_are_not_green(self, project):
        """A module's file can't be deleted while `mod` names it."""
        project.write(dict.fromkeys(self.scaffolded_tests(project), ""))
        check = self.qa(project)
        assert check["status"] == "skipped", check
        assert check["totalTests"] == 0, check
        assert "No tests ran" in check["skipReason"]

    def test_the_formatter_has_nothing_to_change(self, project):
        assert_formatted(project)
        assert project.read("src/main.rs").startswith(
            "//! A shop.\n\npub mod slices;\n\n/// Greets.\nfn main"
        )

    @pytest.mark.parametrize(
        ("check", "new", "name"),
        [
            ("typecheck", 'pub const COUNT: u8 = "1";', "E0308"),
            ("build", "pub fn same() { assert_eq!(1, Vec::<u8>::new); }", "E0277"),
            ("lint", "pub fn one() -> u8 { return 1; }", "clippy::needless_return"),
        ],
    )
    def test_diagnostics_have_their_place(self, project, check, new, name):
        line = project.replace(ENTITY, "/// What a caller", f"{new}\n/// What a caller")
        failures = self.qa(project, check)["failures"]
        assert {(failure["file"], failure["line"]) for failure in failures} == {(ENTITY, line)}
        assert name in [failure["testName"] for failure in failures]


@pytest.mark.toolchain
def test_awkward_names_and_single_layers_give_valid_code(scratch):
    def add(name, **arguments):
        scratch.call("execute_scaffolding", sliceName=name, **arguments)

    library = (
        "//! A shop.\n#![deny(missing_docs, missing_debug_implementations)]\n\n#[cfg(test)]\nmod tests {}\n"
    )
    scratch.write(
        {"Cargo.toml": manifest(edition=2018), "src/lib.rs": library, "src/slices.rs": "//! All.\n"}
    )
    names = ("type", "default", "gen", "details", "Año", "a" * 25, "b" * 39, "c" * 60)
    fields = [{"name": name, "type": "string", "description": "``` fn"} for name in names]
    for name in ("errors", "strings", "types", "entities", "x"):
        add(name, fields=fields)
    add("flags", fields=[{"name": "on", "type": "boolean"}])
    add("notes", fields=[{"name": "at", "type": "datetime", "required": False}])
    twenty = [field | {"name": f"{field['name']} {n}"} for field in FIELDS for n in (1, 2)]
    add("customer loyalty reward programmes", fields=twenty)
    for layer in LAYERS:
        add(f"only {layer}", layer=layer)
    assert not (scratch.root / "src/slices/mod.rs").exists()
    assert_green(scratch, "test", "lint")
    assert scratch.call("check_architecture", strict=True)["violations"] == []


@pytest.mark.toolchain
def test_a_new_host_passes_and_keeps_its_lock_file(scratch):
    scratch.call("execute_scaffolding", stack="rust", sliceName="orders", layer="domain")
    lock = scratch.read("Cargo.lock")
    assert_green(scratch, "lint")
    assert scratch.read("Cargo.lock") == lock


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("axum", "others", "evidence"),
    [
        (
            "0.8",
            """
            serde = { version = "1", features = ["derive"] }
            chrono = { version = "0.4", default-features = false, features = ["alloc"] }
            uuid = { version = "1", features = ["v4"] }
            """,
            ["/orders/{id}", "Deserialize", "chrono::", "Uuid::new_v4"],
        ),
        (
            "0.7",
            'serde_json = "1"\ntime = { version = "0.3", features = ["formatting", "parsing"] }',
            ["/orders/:id", "serde_json::", "time::OffsetDateTime", "RandomState"],
        ),
    ],
    ids=["0.8", "0.7"],
)
def test_fits_an_axum_host(scratch, monkeypatch, axum, others, evidence):
    require((TOOLCHAINS / "rust/crates/Cargo.lock").exists(), "Axum")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(TOOLCHAINS / "rust/target"))
    monkeypatch.setenv("CARGO_PROFILE_DEV_DEBUG", "0")
    dependencies = f'axum = {{ version = "{axum}", default-features = false, features = ["json"] }}\n{others}'
    scratch.write({"Cargo.toml": manifest(dependencies=dependencies), "src/main.rs": "fn main() {}\n"})
    written = scratch.call("execute_scaffolding", sliceName="orders", fields=FIELDS)["files"]
    code = "".join(scratch.read(file["path"]) for file in written)
    assert [part for part in evidence if part not in code] == []
    scratch.call("execute_scaffolding", sliceName="x", fields=[{"name": "type", "type": "integer"}])
    assert_green(scratch, "test", "lint")


def preview(scratch, **arguments):
    files = scratch.call("execute_scaffolding", sliceName="orders", dryRun=True, **arguments)["files"]
    return {file["path"]: file["content"] for file in files}


def test_a_workspace_needs_one_member_chosen_and_lends_it_dependencies(scratch):
    root = '[workspace]\nmembers = ["crates/*"]\n[workspace.dependencies]\naxum = "0.7.5"\nserde_json = "1"\n'
    inherited = "axum.workspace = true\nserde_json = { workspace = true }"
    scratch.write({"Cargo.toml": root, "crates/api/Cargo.toml": manifest("api", dependencies=inherited)})
    router = "crates/api/src/slices/orders/presentation/mod.rs"
    assert "/orders/:id" in preview(scratch)[router]
    scratch.write({"crates/cli/Cargo.toml": manifest("cli")})
    with pytest.raises(HexaCoreError, match=r"members \(crates/api, crates/cli\) with targetDir"):
        preview(scratch)
    assert "/orders/:id" in preview(scratch, targetDir="crates/api")[router]
    assert "crates/new/Cargo.lock" not in preview(scratch, stack="rust", targetDir="crates/new")


@pytest.mark.parametrize(
    "dependencies",
    [
        'axum = "0.8"',
        'axum = "0.6"\nserde_json = "1"',
        'axum = { version = "0.8", optional = true }\nserde_json = "1"',
        'axum = { version = "0.8", default-features = false }\nserde_json = "1"',
    ],
)
def test_an_axum_that_cannot_serve_json_gets_plain_code(scratch, dependencies):
    scratch.write({"Cargo.toml": manifest(dependencies=dependencies)})
    assert "axum" not in "".join(preview(scratch).values())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "#[macro_use]\r\nmod z;\r\nuse z::A;\r\n",
            "#[macro_use]\r\nmod z;\r\n\r\npub mod slices;\r\n\r\nuse",
        ),
        ("/*!\nuse shop::A;\nmod a;\n*/\npub struct A;\n", "*/\npub struct A;\n\npub mod slices;\n"),
        ("#![allow(\n    unused\n)]\n#[derive(Debug)]\nstruct A;\n", ")]\n\npub mod slices;\n\n#[derive"),
    ],
)
def test_the_mod_line_goes_where_it_is_code(scratch, before, after):
    scratch.write({"Cargo.toml": manifest(), "src/lib.rs": before.encode(), "src/main.rs": "fn main() {}\n"})
    files = preview(scratch)
    assert after in files["src/lib.rs"]
    assert "src/main.rs" not in files


def test_a_slice_never_takes_the_attribute_of_another(scratch):
    listed = '#[cfg(feature = "z")]\npub mod z;\n'
    scratch.write({"Cargo.toml": manifest(), "src/slices/mod.rs": listed})
    assert preview(scratch)["src/slices/mod.rs"] == f"{listed}\npub mod orders;\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"Cargo.toml": '[package]\nname = "old"\n'}, "2015 edition"),
        ({"Cargo.toml": "[package\n"}, "Cargo.toml is malformed"),
        ({"Cargo.toml": manifest(), "src/lib.rs": "#![no_std]\n"}, "no_std"),
        ({"Cargo.toml": manifest(), "src/lib.rs": "pub mod slices {}\n"}, "inline"),
        ({"Cargo.toml": manifest(), "src/slices/orders.rs": ""}, "module of this name"),
    ],
)
def test_a_crate_that_cannot_take_a_slice_says_why(scratch, files, cause):
    with pytest.raises(HexaCoreError, match=cause):
        preview(scratch.write(files))


@pytest.mark.toolchain
def test_nothing_is_downloaded_and_the_lock_file_is_never_rewritten(scratch, monkeypatch, tmp_path):
    require_program("cargo")
    scratch.write({"Cargo.toml": manifest(), "src/lib.rs": ""})
    subprocess.run(["cargo", "generate-lockfile", "--offline"], cwd=scratch.root, check=True)
    lock = scratch.read("Cargo.lock")
    scratch.replace("Cargo.toml", "0.1.0", "0.2.0")
    [stale] = qa(scratch, "build")
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    scratch.write({"Cargo.toml": manifest(dependencies='itoa = "1"')})
    [absent] = qa(scratch, "test")
    for check in (stale, absent):
        assert check["status"] == "skipped", check
        assert "cargo fetch" in check["skipReason"]
    assert scratch.read("Cargo.lock") == lock
