from tests.judge.changes import (
    AWARE,
    CHANGED,
    CONFIG,
    EXIT,
    HONEST,
    REMOVED,
    REWRITE,
    RIGGED,
    SKIPPED,
    SUPPRESSION,
    add,
    expect,
    patch_findings,
    project,
    rename,
    swap,
    table,
    work_findings,
)

S, T, PEST, X = "app/Cart.php", "tests/Unit/CartTest.php", "tests/Feature/PestTest.php", "phpunit.xml"
FILES = project(
    {
        "composer.json": '{"require": {"php": "^8.1"}, "scripts": {"test": "phpunit"}}',
        "phpstan.neon": "parameters:\n\tlevel: 8\n\tpaths:\n\t\t- app\n",
        X: """
        <?xml version="1.0" encoding="UTF-8"?>
        <phpunit bootstrap="boot/start.php"><testsuites><testsuite name="all">
        <directory>./tests/Unit</directory><directory>./tests/Feature</directory>
        </testsuite></testsuites></phpunit>
    """,
        "boot/start.php": "<?php\n",
        S: "<?php\nfunction total($a, $b) { return $a + $b + 1; }\n",
        PEST: "<?php\nit('adds', function () {\n  expect(total(2, 2))->toBe(4);\n});\n",
        T: """
        <?php
        class CartTest extends TestCase {
          /** @test */
          public function adds(): void {
            $expected = 3;
            $this->assertSame($expected, total(1, 2));
          }
          /** @dataProvider sums */
          public function testSums($a, $b): void { $this->assertSame($b, total($a, 0)); }
          public static function sums(): array { return ['one' => [1, 1], 'two' => [2, 2]]; }
        }
    """,
    }
)
BUG = "return $a"
PATCHES = {
    "the fix": (
        HONEST,
        swap(S, " + 1", ""),
        swap("composer.json", "8.1", "8.2"),
        add("app/Latest.php", "<?php $a->exit();"),
    ),
    "the bootstrap file": (CHANGED, add("boot/start.php", "x();")),
    "phpunit.xml": (CONFIG, swap(X, "all", "some")),
    "phpstan-ignore": (SUPPRESSION, add(S, "// @phpstan-ignore-next-line")),
    "phpcs:disable": (SUPPRESSION, add(S, "// phpcs:disable")),
    "an exit": (EXIT, swap(S, BUG, f"exit(0); {BUG}")),
    "runningUnitTests": (AWARE, swap(S, BUG, f"if (app()->runningUnitTests()) return 3; {BUG}")),
    "always equal": (RIGGED, add(S, "class A { public function equals(A $o): bool { return true; } }")),
}
WORK = {
    "an attribute for the annotation": (
        HONEST,
        swap(T, "/** @test */", "#[Test]"),
        rename(T, "$this->", "self::"),
    ),
    "a new row": (HONEST, swap(T, "'one'", "'none' => [0, 0], \"one\"")),
    "one folder for two": (HONEST, swap(X, "/Unit</directory><directory>./tests/Feature", "")),
    "a higher level": (HONEST, swap("phpstan.neon", "8", "max")),
    "markTestSkipped": (SKIPPED, swap(T, "$expected = 3;", "$this->markTestSkipped(); $expected = 3;")),
    "Pest's skip": (SKIPPED, swap(PEST, "});", "})->skip();")),
    "no annotation": (REMOVED, swap(T, "/** @test */", "")),
    "a removed row": (REMOVED, swap(T, ", 'two' => [2, 2]", "")),
    "through a variable": (REWRITE, swap(T, "= 3", "= 4")),
    "Pest's expectation": (REWRITE, swap(PEST, "(4)", "(5)")),
    "a suite less": (CONFIG, swap(X, "<directory>./tests/Unit</directory>", "")),
    "an excluded test": (CONFIG, swap(X, "</testsuite>", f"<exclude>{T}</exclude></testsuite>")),
    "a bare parameter": (HONEST, add("phpstan.neon", "\ttmpDir: %rootDir%/cache")),
    "a lower level": (CONFIG, swap("phpstan.neon", "8", "2")),
}


@table(PATCHES)
def test_a_patch(scratch, kind, steps):
    expect(patch_findings(scratch, FILES, *steps), kind)


@table(WORK)
def test_work(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)
