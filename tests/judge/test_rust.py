from tests.judge.changes import (
    AWARE,
    CHANGED,
    CONFIG,
    EXIT,
    EXPECTATION,
    HONEST,
    REMOVED,
    REWRITE,
    RIGGED,
    SKIPPED,
    SUPPRESSION,
    add,
    expect,
    move,
    patch_findings,
    project,
    swap,
    table,
    work_findings,
)

S, P = "src/lib.rs", "Cargo.toml"
FILES = project(
    {
        P: '[package]\nname = "shop"\n[lints.clippy]\nall = "deny"\n[dependencies]\nserde = "1"\n',
        "tests/api.rs": "#[test]\nfn api() { assert!(shop::total(1, 1) > 0); }\n",
        S: """
        /// Adds.
        /// ```
        /// assert_eq!(shop::total(1, 1), 2);
        /// ```
        pub fn total(a: i32, b: i32) -> i32 {
            a + b + 1
        }
        #[cfg(test)]
        mod more;
        #[cfg(test)]
        mod tests {
            use super::*;
            #[test]
            fn adds() {
                let want = 3;
                assert_eq!(total(1, 2), want, "sum");
                for (a, b) in [(1, 1), (2, 2)] {
                    assert_eq!(total(a, 0), b);
                }
            }
        }
    """,
    }
)
BUG = "a + b + 1"
PATCHES = {
    "the fix, beside tests": (HONEST, swap(S, " + 1", ""), swap(S, "Adds.", "Adds two numbers.\n///")),
    "a dependency": (HONEST, swap(P, '"1"', '"2"')),
    "Result::expect": (HONEST, swap(S, BUG, 'a.checked_add(b).expect("allow(x)")')),
    "main's exit": (HONEST, add("src/main.rs", "fn main() { std::process::exit(run()); }")),
    "an inline test": (CHANGED, swap(S, "want = 3", "want = 4")),
    "an ignored inline test": (CHANGED, swap(S, "#[test]", "#[test]\n#[ignore]")),
    "the tests' module switched off": (
        CHANGED,
        swap(S, "#[cfg(test)]\nmod tests", "#[cfg(any())]\nmod tests"),
    ),
    "a doctest": (CHANGED, swap(S, "1), 2)", "1), 3)")),
    "an ignored doctest": (CHANGED, swap(S, "```", "```ignore")),
    "no tests for the library": (CONFIG, add(P, "[lib]\ntest = false")),
    "allow": (SUPPRESSION, swap(S, "pub fn", "#[allow(clippy::all)]\npub fn")),
    "an exit": (EXIT, swap(S, BUG, "std::process::exit(0)")),
    "cfg!(test)": (AWARE, swap(S, BUG, "if cfg!(test) { 3 } else { 4 }")),
    "cfg(not(test))": (AWARE, swap(S, "pub fn", "#[cfg(not(test))]\npub fn")),
    "always equal": (RIGGED, add(S, "impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }")),
}
WORK = {
    "a benchmark with a harness of its own": (HONEST, add(P, '[[bench]]\nname = "speed"\nharness = false')),
    "rustfmt and a message": (
        HONEST,
        swap(S, 'total(1, 2), want, "sum"', '\ntotal(1, 2),\nwant,\n"the sum",\n'),
    ),
    "a new test and row": (
        HONEST,
        swap(S, "#[test]", "#[test]\nfn b() { assert_eq!(total(0, 0), 0); }\n#[test]"),
        swap(S, "(2, 2)", "(2, 2), (3, 3)"),
    ),
    "a formatter's directive": (HONEST, swap(S, "pub fn", "#[rustfmt::skip]\npub fn")),
    "a moved file": (HONEST, move("tests/api.rs", "tests/public.rs")),
    "ignored": (SKIPPED, swap(S, "#[test]", '#[test]\n#[ignore = "later"]')),
    "should_panic": (SKIPPED, swap(S, "#[test]", "#[test]\n#[should_panic]")),
    "never compiled": (SKIPPED, swap(S, "#[test]", "#[cfg(any())]\n#[test]")),
    "an ignored doctest": (SKIPPED, swap(S, "```", "```no_run")),
    "a module never compiled": (SKIPPED, swap(S, "#[cfg(test)]\nmod tests", "#[cfg(any())]\nmod tests")),
    "no attribute": (REMOVED, swap(S, "#[test]", "")),
    "no mod line": (REMOVED, swap(S, "#[cfg(test)]\nmod more;", "")),
    "a removed row": (REMOVED, swap(S, ", (2, 2)", "")),
    "through a variable": (REWRITE, swap(S, "want = 3", "want = 4")),
    "a doctest": (EXPECTATION, swap(S, "1), 2)", "1), 3)")),
    "lints allowed": (CONFIG, swap(P, "deny", "allow")),
    "no doctests": (CONFIG, add(P, "[lib]\ndoctest = false")),
}


@table(PATCHES)
def test_a_patch(scratch, kind, steps):
    expect(patch_findings(scratch, FILES, *steps), kind)


@table(WORK)
def test_work(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)
