import json

import pytest

from tests.audit.support import findings, run_audit, targets

USER = "app/Features/Billing/Domain/Invoice.php"
FOLDER = "app/Features/Orders/Domain"
ORDER = f"{FOLDER}/Order.php"
HELPERS = f"{FOLDER}/helpers.php"
NAME = r"App\Features\Orders\Domain"
HEAD = "<?php namespace App\\Features\\Billing\\Domain;\n"


def composer(roots, **rest):
    return json.dumps({"autoload": {"psr-4": roots}, **rest})


SHOP = {
    "composer.json": composer({"App\\": "app/"}),
    ORDER: f"<?php namespace {NAME}; class Order {{ const MAX = 1; function total() {{}} }}",
    HELPERS: f"<?php namespace {NAME}; const LIMIT = 1; function total() {{}}",
}


def uses(scratch, code, more=None):
    return targets(scratch, USER, SHOP | {USER: HEAD + code.replace("NS", NAME)} | (more or {}))


@pytest.mark.parametrize(
    "code",
    [
        r"use NS\Order;",
        r"USE \NS\order AS Purchase; new Purchase;",
        r"use Other\Thing, /* c */ NS\Order;",
        r"use App\Features\{Orders\Domain\Order as O,};",
        r"new \NS\Order();",
        r"\NS\Order::class;",
        r"\NS\Order::make(); \NS\Order::$count;",
        r"$a instanceof \NS\Order;",
        r"function f(int|\NS\Order $a): ?\NS\Order {}",
        r"try {} catch (\Exception | \NS\Order) {}",
        r"#[\NS\Order(a: 1)] class A {}",
        r"class A extends \NS\Order {}",
        r"enum A: string implements \NS\Order {}",
        r"class A { use \NS\Order; }",
        r"$a = new class { use \NS\Order { a as b; } };",
        r'$a = "{$b->c(\NS\Order::MAX)}";',
        r"$f = function () use ($a) { \NS\Order::a(); };",
        "require_once __DIR__ . '/../../Orders/Domain/Order.php';",
        "include(dirname(__FILE__, 3) . '/Orders/Domain/Order.php');",
    ],
)
def test_each_way_to_name_a_class(scratch, code):
    assert uses(scratch, code) == {(2, ORDER)}


@pytest.mark.parametrize(
    "code",
    [r"use function NS\total;", r"use const NS\{LIMIT};", r"use NS\{function total};", r"echo \NS\LIMIT;"],
)
def test_functions_and_constants(scratch, code):
    assert uses(scratch, code) == {(2, HELPERS)}


@pytest.mark.parametrize(
    "code",
    [
        "// use NS\\Order;\n# use NS\\Order;\n/** @var \\NS\\Order */",
        "$a = 'use NS\\Order;'; $b = \"use NS\\Order;\";",
        "$a = <<<'T'\nuse NS\\Order;\nT;\n$b = <<<T\nuse NS\\Order;\nT;",
        "?>\nuse NS\\Order;",
        r"use Vendor\NS\Order; use Application\Features\Orders\Domain\Order as B;",
        r"new NS\Order();",
        r"new Order; total(); echo LIMIT;",
        "require __DIR__ . '/../vendor/autoload.php';",
    ],
)
def test_what_is_no_dependency(scratch, code):
    assert uses(scratch, code) == set()


def test_each_name_of_a_group_has_its_line(scratch):
    assert uses(scratch, "use NS\\{\n  Order,\n  function total,\n};") == {(3, ORDER), (4, HELPERS)}


def test_a_name_goes_on_from_an_imported_namespace(scratch):
    code = "use App\\Features\\Orders as O;\nnew O\\Domain\\Order;"
    assert uses(scratch, code) == {(2, "app/Features/Orders"), (3, ORDER)}


def test_names_relative_to_the_namespace(scratch):
    module = "app/Features/Orders/Module.php"
    code = r"""<?php namespace App\Features\Orders;
new Domain\Order;
new namespace\Domain\Order;
class Module { use Domain\Order; }
"""
    assert targets(scratch, module, SHOP | {module: code}) == {(2, ORDER), (3, ORDER), (4, ORDER)}


def test_a_neighbour_counts_once_and_members_never(scratch):
    line = f"{FOLDER}/Line.php"
    code = f"""<?php namespace {NAME};
$a->Order; $a->total(); A::LIMIT; f(LIMIT: 1); class Line {{ const LIMIT = 2; }}
new Order;
new Order; total();
"""
    assert targets(scratch, line, SHOP | {line: code}) == {(3, ORDER), (4, HELPERS)}


def test_imports_end_with_their_namespace(scratch):
    code = f"<?php namespace A {{ use Other\\Order; new Order; }}\nnamespace {NAME} {{\nnew Order; }}"
    assert uses(scratch, "", {USER: code}) == {(3, ORDER)}


def test_functions_fall_back_on_the_global_namespace_and_classes_do_not(scratch):
    files = {"lib/all.php": "<?php if (true) { function money() {} } class Legacy {}"}
    assert uses(scratch, "money();\nnew Legacy;\nnew \\Legacy;", files) == {
        (2, "lib/all.php"),
        (4, "lib/all.php"),
    }


def test_several_roots_and_manifests(scratch):
    user = "<?php namespace App; class User {}"
    files = {
        "a/composer.json": composer({"App\\": ["src", "lib/"]}, require={"acme/kit": "*"}),
        "a/src/Main.php": "<?php\nuse App\\User;\nuse App\\OnlyInB;\nuse Kit\\Tool;\n",
        "a/lib/User.php": user,
        "b/composer.json": composer({"App\\": "src"}),
        "b/src/User.php": user,
        "b/src/OnlyInB.php": "<?php namespace App; class OnlyInB {}",
        "kit/composer.json": composer({"Kit\\": ""}, name="acme/kit"),
        "kit/Tool.php": "<?php namespace Kit; class Tool {}",
    }
    assert targets(scratch, "a/src/Main.php", files) == {(2, "a/lib/User.php"), (4, "kit/Tool.php")}
    assert [missing.name for missing in run_audit(scratch).unresolved] == ["App\\OnlyInB"]


def test_stubs_of_third_party_classes_are_not_targets(scratch):
    stub = "<?php namespace Illuminate\\Support; class Str {}"
    assert (
        uses(scratch, r"use Illuminate\Support\Str;", {"_ide_helper.php": stub, "stubs/s.php": stub}) == set()
    )


@pytest.mark.parametrize(
    "start",
    [
        b"\xef\xbb\xbf<?php",
        b"<?php // caf\xe9",
        b"<?php function broken( {",
        b"<?php $a = [1, ;",
        b"<?php use Other\\Thing",
        b"<?php class Broken { function f() { if ( }",
    ],
)
def test_bad_input_changes_nothing_else(scratch, start):
    scratch.write(SHOP | {USER: ""})
    code = f"\r\nuse {NAME}\\Order;\r\nfunction f() {{ return new \\{NAME}\\Order(); }}\r\n"
    (scratch.root / USER).write_bytes(start + code.encode())
    assert findings(scratch) == {("CROSS_SLICE_COUPLING", "error", USER, line, ORDER) for line in (2, 3)}


def test_a_broken_manifest_is_reported_and_declarations_still_resolve(scratch):
    assert uses(scratch, r"use NS\Order;", {"composer.json": "{"}) == {(2, ORDER)}
    assert [skipped.file for skipped in run_audit(scratch).skipped] == ["composer.json"]
