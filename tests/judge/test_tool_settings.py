"""Settings that move to another file or tool, and so look weaker than they are."""

from tests.judge.changes import CONFIG, HONEST, add, delete, expect, move, project, swap, table, work_findings

OLD, FLAT, HOOKS, GO = ".eslintrc", "eslint.config.mjs", ".pre-commit-config.yaml", ".golangci.yml"
FILES = project(
    {
        "package.json": "{}",
        "src/cart.js": "",
        OLD: '{"extends": ["eslint-config-house"], "rules": {"eqeqeq": 0}}',
        "pyproject.toml": "",
        "setup.cfg": "[flake8]\nper-file-ignores = shop/cart.py:E402\n",
        "shop/cart.py": "",
        "docs/conf.py": "",
        HOOKS: "repos: [{hooks: [{id: flake8}]}]",
        "go.mod": "module shop",
        GO: "linters: {enable: [gofmt, deadcode, errcheck]}",
        "examples/hello/main.go": "",
    }
)
IMPORT = 'import house from "eslint-config-house";\n'
RUFF = add("pyproject.toml", '[tool.ruff.lint]\nignore = ["E501"]')


def flat_config(text):
    return delete(OLD), add(FLAT, text)


WORK = {
    "a preset that is called": (HONEST, *flat_config(IMPORT + "export default house({rules: {eqeqeq: 0}});")),
    "a preset that is spread": (HONEST, *flat_config(IMPORT + "export default [...house];")),
    "a preset that is left behind": (CONFIG, *flat_config("export default [{rules: {eqeqeq: 0}}];")),
    "a preset in a comment": (CONFIG, *flat_config(f"// {IMPORT}export default [];")),
    "nothing ignored": (HONEST, *flat_config(IMPORT + "export default house({ignores: []});")),
    "code ignored": (CONFIG, *flat_config(IMPORT + 'export default house({ignores: ["src"]});')),
    "an empty list in another tool": (HONEST, add("pyproject.toml", "[tool.mypy]\nexclude = []")),
    "the docs left out": (HONEST, add("setup.cfg", "exclude = docs")),
    "a new linter's first settings": (HONEST, RUFF, swap(HOOKS, "flake8", "ruff")),
    "first settings of a linter that may have run": (CONFIG, RUFF),
    "an exception that moves with its file": (
        HONEST,
        move("shop/cart.py", "lib/shop/cart.py"),
        swap("setup.cfg", "shop/", "lib/shop/"),
    ),
    "an exception for another file": (CONFIG, swap("setup.cfg", "shop/", "lib/shop/")),
    "a linter that no longer exists": (HONEST, swap(GO, "deadcode, ", "")),
    "a linter that is now a formatter": (
        HONEST,
        swap(GO, "gofmt, ", ""),
        add(GO, "\nformatters: {enable: [gofmt]}"),
    ),
    "a linter that exists": (CONFIG, swap(GO, ", errcheck", "")),
    "an example's own module": (HONEST, add("examples/hello/go.mod", "module hello")),
}


@table(WORK)
def test_work(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)
