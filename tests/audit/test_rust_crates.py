import pytest

from tests.audit.support import configure, findings, run_audit, targets
from tests.audit.test_rust import DOMAIN, ORDERS, SHOP, SIBLING, USER, manifest, uses


def test_a_file_beside_a_layer_folder_is_that_layer(scratch):
    files = {
        "src/lib.rs": "mod domain;\nmod infrastructure;",
        "src/domain.rs": "mod order;\nuse crate::infrastructure::Db;",
        "src/domain/order.rs": "",
        "src/infrastructure.rs": "",
    }
    configure(scratch, layout=["src/{layer}/**"])
    assert findings(scratch, files) == {
        ("LAYER_DEPENDENCY_VIOLATION", "error", "src/domain.rs", 2, "src/infrastructure.rs")
    }


def test_of_two_platform_modules_the_one_with_the_path_counts(scratch):
    files = {
        "src/lib.rs": '#[path = "a/mod.rs"] mod imp;\n#[path = "b.rs"] mod imp;\nmod user;',
        "src/user.rs": "use crate::imp::deep::X;",
        "src/a/mod.rs": "pub mod deep;",
        "src/a/deep.rs": "",
        "src/b.rs": "",
    }
    assert targets(scratch, "src/user.rs", files) == {(1, "src/a/deep.rs")}
    assert run_audit(scratch).unresolved == []


def test_modules_chosen_by_path_and_by_cfg(scratch):
    files = {
        "Cargo.toml": manifest("app"),
        "src/lib.rs": """#[cfg_attr(unix, path = "os/unix.rs")] mod sys;
cfg_if! { if #[cfg(x)] { pub mod extra; } }
mod nest { #[path = "odd.rs"] pub mod leaf; }
mod user;
""",
        "src/user.rs": "use crate::sys::X;\nuse crate::extra::X;\nuse crate::nest::leaf::deep::X;\n",
    }
    files |= dict.fromkeys(["src/sys.rs", "src/os/unix.rs", "src/extra.rs", "src/nest/deep.rs"], "")
    assert targets(scratch, "src/user.rs", files | {"src/nest/odd.rs": "pub mod deep;"}) == {
        (1, "src/sys.rs"),
        (1, "src/os/unix.rs"),
        (2, "src/extra.rs"),
        (3, "src/nest/deep.rs"),
    }


@pytest.mark.parametrize("root", ["src/main.rs", "src/bin/tool/main.rs", "examples/demo.rs", "tests/api.rs"])
def test_other_crates_of_the_package_use_the_library_by_name(scratch, root):
    helper = root.rpartition("/")[0] + "/helper.rs"
    code = "use my_shop::slices::orders::domain::Order;\nmod helper;\nuse crate::helper::X;\n"
    assert targets(scratch, root, SHOP | {root: code, helper: ""}) == {(1, DOMAIN), (2, helper), (3, helper)}


def test_workspace_crates(scratch):
    files = {
        "Cargo.toml": """[workspace]
members = ["crates/*"]
[workspace.dependencies]
sales = { package = "shop-orders", path = "crates/orders" }
[patch.crates-io]
fork = { path = "crates/fork" }
""",
        "crates/app/Cargo.toml": manifest(
            "app",
            """[dependencies]
sales.workspace = true
fork = "1"
log = "0.4"
[target.'cfg(unix)'.dependencies]
shop-stock = { path = "../stock" }
""",
        ),
        "crates/app/src/main.rs": """use sales::domain::Order;
fn f() { ::stock::count(); }
use fork::X;
use log::info;
extern crate sales as s;
mod m { use s::domain::Order; }
""",
        "crates/orders/Cargo.toml": manifest("shop-orders"),
        "crates/orders/src/lib.rs": "pub mod domain;",
        "crates/orders/src/domain.rs": "",
        "crates/stock/Cargo.toml": manifest("shop-stock", '[lib]\nname = "stock"\npath = "stock.rs"'),
        "crates/stock/stock.rs": "",
    }
    for name in ("fork", "log"):
        files |= {f"crates/{name}/Cargo.toml": manifest(name), f"crates/{name}/src/lib.rs": ""}
    assert targets(scratch, "crates/app/src/main.rs", files) == {
        (1, "crates/orders/src/domain.rs"),
        (2, "crates/stock/stock.rs"),
        (3, "crates/fork/src/lib.rs"),
        (5, "crates/orders/src/lib.rs"),
        (6, "crates/orders/src/domain.rs"),
    }
    configure(scratch, layout=["crates/{slice}/src/**"])
    found = {(severity, line) for _, severity, _, line, _ in findings(scratch)}
    assert found == {("error", 1), ("warning", 3), ("warning", 5), ("error", 6)}


def test_edition_2015_imports_start_at_the_root(scratch):
    old = {"Cargo.toml": '[package]\nname = "old"\n'}
    code = "use slices::orders::domain::Order;\nfn f() { ::slices::orders::go() }"
    assert uses(scratch, code, old) == {(1, DOMAIN), (2, ORDERS)}


def test_files_with_no_manifest_and_no_declarations(scratch):
    files = {USER: "use crate::slices::orders::domain::Order;\nuse super::infrastructure::Db;", SIBLING: ""}
    assert targets(scratch, USER, files | {DOMAIN: ""}) == {(1, DOMAIN), (2, SIBLING)}


def test_a_broken_manifest_is_reported(scratch):
    files = SHOP | {"Cargo.toml": "[package", USER: "use crate::slices::orders::domain::Order;"}
    result = run_audit(scratch, files)
    assert [skipped.file for skipped in result.skipped] == ["Cargo.toml"]
    assert [violation.target for violation in result.violations] == [DOMAIN]
