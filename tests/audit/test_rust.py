import pytest

from tests.audit.support import edge_list, findings, run_audit, targets

USER = "src/slices/billing/domain.rs"
ORDERS = "src/slices/orders/mod.rs"
DOMAIN = "src/slices/orders/domain.rs"
STORE = "src/slices/orders/infrastructure/mod.rs"
SIBLING = "src/slices/billing/infrastructure.rs"


def manifest(name, rest=""):
    return f'[package]\nname = "{name}"\nedition = "2021"\n{rest}'


SHOP = {
    "Cargo.toml": manifest("my-shop", '[dependencies]\norders = "1"\n'),
    "src/lib.rs": "pub mod slices;\n",
    "src/slices/mod.rs": "pub mod billing;\npub mod orders;\n",
    "src/slices/billing/mod.rs": "mod domain;\nmod infrastructure;\n",
    USER: "",
    SIBLING: "pub struct Db;\n",
    ORDERS: "pub mod domain;\npub mod infrastructure;\npub use domain::Order;\n",
    DOMAIN: "pub struct Order;\n",
    STORE: "pub struct Store;\n",
}


def uses(scratch, code, more=None):
    return targets(scratch, USER, SHOP | {USER: code} | (more or {}))


@pytest.mark.parametrize(
    "code",
    [
        "use crate::slices::orders::domain::Order;",
        "pub(crate) use crate :: slices :: orders :: /* c */ r#domain :: *;",
        "use super::super::orders::domain::{self as d};",
        "use self::super::super::orders::{domain::{Order as _}};",
        "fn f() -> Vec<crate::slices::orders::domain::Order> { vec![] }",
        "fn f() { <u8 as crate::slices::orders::domain::Tr>::go::<u8>(); }",
        'fn f() { println!("{:?}", Some(crate::slices::orders::domain::Order::new())); }',
        "macro_rules! m { () => { $crate::slices::orders::domain::Order } }",
        "#[derive(Debug, crate::slices::orders::domain::Derived)] struct S;",
        "mod inner { fn f(_: &super::super::super::orders::domain::Order) {} }",
        "fn f() { use crate::slices::orders::domain::Order; Order::new(); }",
        "const Q: char = '\"'; fn f<'a>(_: &'a crate::slices::orders::domain::Order) {}",
        '#[path = "../orders/domain.rs"] mod stolen;',
        'include!("../orders/domain.rs");',
    ],
)
def test_each_way_to_name_a_module(scratch, code):
    assert uses(scratch, code) == {(1, DOMAIN)}


@pytest.mark.parametrize(
    "code",
    [
        "// use crate::slices::orders::domain::Order;",
        "/* /* nested */ crate::slices::orders::domain::Order */",
        "/// [`crate::slices::orders::domain::Order`]\nstruct S;",
        'const S: &str = r#"" use crate::slices::orders::domain::Order; "#;',
        '#[serde(with = "crate::slices::orders::domain")] struct S;',
        "use orders::domain::Order; use ::slices::orders::domain::X;",
        "use other::slices; fn f() { slices::orders::domain::go(); }",
        "pub(in crate::slices) struct S;",
        "macro_rules! m { () => { use self::super::super::orders::domain::Order; } }",
        "fn f() { quote! { crate::slices::orders::domain::Order }; }",
    ],
)
def test_what_is_no_dependency(scratch, code):
    assert uses(scratch, code) == set()


def test_each_leaf_of_a_use_tree_has_its_line(scratch):
    code = "use crate::slices::{\n orders::{\n  self,\n  domain::Order,\n  infrastructure::*,\n },\n};\n"
    assert uses(scratch, code) == {(3, ORDERS), (4, DOMAIN), (5, STORE)}


def test_a_path_goes_on_from_an_import(scratch):
    code = """use crate::slices::orders as o;
fn a() { o::Order::new(); }
fn b() { o::domain::Order::new(); }
fn c() { use other::o; o::domain::go(); }
fn d() { use crate::slices::orders;
    orders::infrastructure::go(); }
fn e() { orders::infrastructure::go(); }
"""
    assert uses(scratch, code) == {(1, ORDERS), (3, DOMAIN), (5, ORDERS), (6, STORE)}


def test_a_reexported_item_is_public_but_a_reexported_module_is_followed(scratch):
    code = "use crate::slices::orders::Order;\nuse crate::sales::domain::Order;\nuse crate::orders::domain;\n"
    root = {"src/lib.rs": "mod slices;\npub use slices::orders as sales;\npub use slices::*;\n"}
    assert uses(scratch, code, root) == {(1, ORDERS), (2, DOMAIN), (3, DOMAIN)}


def test_a_reexported_function_hides_the_private_module_of_its_name(scratch):
    code = "use crate::slices::orders::domain;\nfn f() { crate::slices::orders::domain(); }"
    assert uses(scratch, code, {ORDERS: "mod domain;\npub use domain::domain;"}) == {(1, ORDERS), (2, ORDERS)}


@pytest.mark.parametrize("code", ["struct A;\nuse super::Db;", "use super::*;\nfn f(_: Db) {}"])
def test_a_private_import_of_the_parent_does_not_hide_a_layer(scratch, code):
    files = {"src/slices/billing/mod.rs": "mod domain;\nmod infrastructure;\nuse infrastructure::Db;\n"}
    found = findings(scratch, SHOP | files | {USER: code})
    assert found == {("LAYER_DEPENDENCY_VIOLATION", "error", USER, 2, SIBLING)}


@pytest.mark.parametrize(
    ("code", "is_test"),
    [
        ("#[cfg(test)] mod tests { use PATH; }", True),
        ("#[cfg(all(unix, test))] #[allow(unused)] pub(crate) use PATH;", True),
        ("#[allow(unused)] #[cfg(test)] fn f<A, B>() where A: Eq, B: Eq { PATH::new(); }", True),
        ("#[tokio::test] async fn f() { PATH::new(); }", True),
        ("struct S { #[cfg(test)] a: Map<u8, PATH>, b: u8 }", True),
        ("mod checks { #![cfg(test)] use PATH; }", True),
        ("fn f() { match x { #[cfg(test)] A { .. } => PATH::new(), _ => {} } }", True),
        ("#[cfg(not(test))] use PATH;", False),
        ('#[cfg(any(test, feature = "x"))] use PATH;', False),
        ('#[cfg(feature = "test")] use PATH;', False),
        ("#[cfg_attr(test, derive(Debug))] struct S(PATH);", False),
        ("struct S { #[cfg(test)] a: u8, b: PATH }", False),
    ],
)
def test_test_code_and_what_follows_it(scratch, code, is_test):
    path = "crate::slices::orders::domain::Order"
    files = SHOP | {USER: f"{code.replace('PATH', path)}\nuse {path};\n"}
    found = {(edge["line"], edge["test"]) for edge in edge_list(scratch, files) if edge["from"] == USER}
    assert found == {(1, is_test), (2, False)}


def test_the_files_of_a_test_module_are_test_code(scratch):
    files = {
        USER: "#[cfg(test)]\nmod checks;\n",
        "src/slices/billing/domain/checks.rs": "mod deep;\nuse crate::slices::orders::domain::Order;\n",
        "src/slices/billing/domain/checks/deep.rs": "use crate::slices::orders::domain::Order;\n",
    }
    assert findings(scratch, SHOP | files) == set()
    assert len(findings(scratch, {USER: "mod checks;\n"})) == 2


def test_inline_tests_do_not_make_a_file_too_long(scratch):
    filler = "const _: u8 = 0;\n" * 300
    assert findings(scratch, SHOP | {USER: f"#[cfg(test)]\nmod tests {{\n{filler}}}\n"}) == set()
    assert {rule for rule, *_ in findings(scratch, {USER: filler})} == {"MAX_LINE_COUNT_EXCEEDED"}


def test_a_file_beside_the_slice_folder_is_its_public_module(scratch):
    files = {path: code for path, code in SHOP.items() if path != ORDERS}
    files |= {"src/slices/orders.rs": SHOP[ORDERS], USER: "use crate::slices::orders::Order;"}
    assert findings(scratch, files) == {("CROSS_SLICE_COUPLING", "warning", USER, 1, "src/slices/orders.rs")}


def test_the_root_of_the_crate_does_not_hide_a_slice(scratch):
    root = {"src/lib.rs": "mod slices;\npub use slices::orders::{domain::Entity, Order};"}
    assert uses(scratch, "use crate::Entity;\nuse crate::Order;", root) == {(1, DOMAIN), (2, ORDERS)}


def test_macros_by_their_textual_scope(scratch):
    files = {
        "src/lib.rs": "#[macro_use] mod macros;\nmod slices;",
        "src/macros.rs": "macro_rules! shout { () => {} }",
        DOMAIN: "macro_rules! info { () => {} }\n#[macro_export] macro_rules! order { () => {} }",
    }
    code = "fn f() {\n shout!();\n info!();\n crate::order!();\n}"
    assert uses(scratch, code, files) == {(2, "src/macros.rs"), (4, DOMAIN)}


def test_what_is_missing_is_counted(scratch):
    files = {
        USER: "use crate::slices::gone::X;\nmod absent;\nuse crate::slices::orders::domain::users::id;",
        DOMAIN: "diesel::table! { users (id) { id -> Int4 } }",
    }
    assert [(missing.file, missing.line) for missing in run_audit(scratch, SHOP | files).unresolved] == [
        (USER, 1),
        (USER, 2),
    ]


def test_imports_in_a_circle_end(scratch):
    files = {ORDERS: "pub use super::billing::domain::*;\npub use self::a as b;\npub use self::b as a;"}
    assert uses(scratch, "pub use crate::slices::orders::*;\nfn f() { a::x::y(); }", files) == {(1, ORDERS)}


@pytest.mark.parametrize(
    "start",
    [b"\xef\xbb\xbf", b"/* caf\xe9 */", b"fn broken( {", b"#[cfg(test)] mod t { fn f() {}", b"} ) let = ;"],
)
def test_bad_input_changes_nothing_else(scratch, start):
    scratch.write(SHOP)
    (scratch.root / USER).write_bytes(start + b"\r\nuse crate::slices::orders::domain::Order;\r\n")
    assert findings(scratch) == {("CROSS_SLICE_COUPLING", "error", USER, 2, DOMAIN)}


def test_a_stray_brace_does_not_end_the_tests(scratch):
    code = "#[cfg(test)]\nmod t {\n  fn f() { } }\n  use crate::slices::orders::domain::Order;\n}"
    assert findings(scratch, SHOP | {USER: code}) == set()
