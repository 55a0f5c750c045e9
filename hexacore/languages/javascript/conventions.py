"""How JavaScript's tests are named and found, and how its test runners, linters and tsc are configured."""

from hexacore.languages.base.conventions import (
    ConfigFile,
    Conventions,
    Direction,
    GateTool,
    KeyTrait,
    ScriptRunner,
    file_list_in,
    script_named,
)

_SCRIPT = r"\.[cm]?[jt]s"
_PACKAGE = (
    r"^scripts\.(?!(start|dev|serve|preview|deploy|release|docs|storybook|android|ios|web)\b)"
    r"|^(jest|vitest|mocha|ava|tap|nyc|c8|eslintconfig|eslintignore|prettier|xo|standard|babel|workspaces)\b"
)

CONVENTIONS = Conventions(
    collected=rf"/__tests__/|[.-](test|spec){_SCRIPT}x?$",
    tests="/__tests__/",
    test_code=rf"/(e2e|cypress|spec)/.*{_SCRIPT}x?$|\.(cy|test-d)\.\w+$",
    test_names=r"/__tests__/|[._-]cy\.\w+$",
    helpers=r"/(jest|vitest|mocha)[._-]setup[\w.-]*\.\w+$|/__mocks__/",
    snapshots="/__(image|file)_snapshots__/",
    declaration_files=r"\.config\.\w+$|\.d\.ts$",
    not_test_data=r"/((package|pnpm)[.-]lock\.\w+|package\.json)$",
    imports=(r"""^import\b(?P<names>[^;'"]{0,2000})from\s*["'](?P<module>[^"']+)""",),
    snapshot_entries=r"exports\[`(.*)`\] = ",
    test_tool_folders="cypress|playwright",
    support_words="stories|storybook",
    entry_points=r"(\[[^/]*\]/)*(page|route)\.[jt]sx?",
    folder_modules=("index",),
    runner_files=("vite", "jest", ".mocharc", "package.json"),
    setup_keys=r"setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer|ResultsProcessor)"
    r"""|snapshot(?:Serializers|Resolver)|reporters|runner|require(?=["']?\s*:)""",
    setup_options="--require|--import|--file|-r",
    test_glob_keys="testMatch",
    config_files=(
        ConfigFile(r"package\.json", "json", _PACKAGE),
        ConfigFile(rf"(?:vite|nuxt|astro|rsbuild)\.config{_SCRIPT}", sections=r"(^|\.)test\b"),
        ConfigFile(rf"next\.config{_SCRIPT}", sections=r"(^|\.)(eslint|typescript)\b"),
        ConfigFile(rf"craco\.config{_SCRIPT}", sections=r"(^|\.)(jest|eslint)\b"),
        ConfigFile(
            rf"(?:vitest|jest|playwright|cypress|karma|ava)[\w.-]*\.(?:conf|config|workspace)(?:\.\w+)??"
            rf"(?:{_SCRIPT}|\.json)"
        ),
        ConfigFile(r"jest-\w+\.json|\.(?:mocha|nyc|c8)rc(?:\.\w+)?|eslint-suppressions\.json"),
        ConfigFile(r"mocha\.opts", "options"),
        ConfigFile(rf"eslint\.config{_SCRIPT}|\.eslintrc(?:\.\w+)?", opt_in=True),
        ConfigFile(r"biome\.jsonc?|\.oxlintrc\.json|[jt]sconfig(?:[.-][\w.-]+)?\.json", opt_in=True),
        ConfigFile(rf"(?:babel|prettier)\.config(?:{_SCRIPT}|\.json)", "opaque"),
        ConfigFile(r"\.(?:babel|swc|prettier)rc(?:\.\w+)?", "opaque"),
        ConfigFile(r"\.npmrc", "ini", "script-shell|node-options"),
        ConfigFile(r"pnpm-workspace\.yaml", "yaml", "^packages$"),
        ConfigFile(r"\.(?:eslint|prettier|stylelint|biome)ignore", "ignore"),
    ),
    formats={_SCRIPT: "javascript"},
    variant_files=r"(?![jt]sconfig\.json$)(?i:[jt]s)",
    shared_files=("package",),
    tool_aliases={"eslintrc": "eslint", "eslintconfig": "eslint", "vite": "vitest", "mocharc": "mocha"},
    filler_sections=("compileroptions",),
    setting_keys=(
        ("npm", script_named("tsc"), Direction.WEAKER_COMMAND),
        ("npm", r"\.workspaces$", Direction.FEWER_FILES),
        ("npm", r"^\.npmrc", Direction.NEW_VALUE),
        ("pnpm", r"^\.pnpmworkspace\.packages$", Direction.FEWER_FILES),
        ("jest", r"transformignore", Direction.HARMLESS),
        ("jest", r"\.passwithnotests[^.]*$", Direction.SWITCHED_ON),
        ("jest", r"pathignorepatterns$|testregex$", KeyTrait.REGEX),
        ("jest", r"\.testpathignorepatterns$", KeyTrait.SKIPS_COLLECTION),
        ("jest", r"\.(testmatch|testregex|roots)$", Direction.FEWER_TESTS),
        ("jest", r"testnamepattern|\.(testrunner|runner|testresultsprocessor)$", Direction.NEW_VALUE),
        ("vitest", r"optimizedeps", Direction.HARMLESS),
        ("vitest", r"\.(dangerously[^.]*|update)$", Direction.SWITCHED_ON),
        ("vitest", r"\.test\.exclude$", KeyTrait.SKIPS_COLLECTION),
        ("vitest", r"\.test\.(include|dir)$", Direction.FEWER_TESTS),
        ("mocha", r"mocha", KeyTrait.RUNS_TESTS),
        ("mocha", r"^\.mocha\w*\.ignore$", Direction.MORE_PATHS),
        ("mocha", r"\.spec$", Direction.FEWER_TESTS),
        ("mocha", r"\.f?grep$", Direction.NEW_VALUE),
        ("playwright", r"\.testdir$", Direction.FEWER_TESTS),
        ("eslint", r"^\.eslint.*\brules\.[^.]+\.(?!max)", Direction.HARMLESS),  # A rule's options.
        ("tsc", r"\.nocheck[^.]*$", Direction.SWITCHED_ON),
        ("tsc", r"\.no(implicit|unused|unchecked|fallthrough|property)[^.]*$", Direction.SWITCHED_OFF),
        ("tsc", r"\.(exactoptional|useunknown)[^.]*$", Direction.SWITCHED_OFF),
        ("tsc", file_list_in(r"[jt]sconfig\w*"), Direction.FEWER_FILES),
    ),
    setting_exceptions=(
        ("tsc", r"\.(allow(js|importing|synthetic|arbitrary)[^.]*|skiplibcheck)$", Direction.SWITCHED_ON),
        ("vitest", r"coverage\.enabled", Direction.SWITCHED_OFF),
    ),
    dispensable_rules="prettier",
    root_placeholders="<rootDir>",
    checkers="vitest|jest|_?mocha|ava|tap|playwright|cypress|(vue-)?tsc|eslint|biome|oxlint",
    narrowing_options=r"-[tgu]|--(f?grep|(test)?-?(name|path|skip)-?(ignore-?)?patterns?|no-?check"
    r"|pass-?with-?no-?tests|only-?(changed|failures)|quiet-warnings)",
    strict_options="--max-warnings|--forbid-only|--recursive",
    valued_options="-[tg]$",
    interpreters="node",
    check_variables="NODE_OPTIONS",
    maximum_options="--max-warnings",
    minimum_options="--(lines|branches|functions|statements)",
    gate_tools=(
        GateTool("vitest( run)?|jest", "test", filters_by_name=True),
        GateTool(r"_?mocha|ava|tape?|uvu|jasmine|borp|karma start|cypress run|node( -\S+)* --test", "test"),
        GateTool("(playwright|bun|deno|ng|react-scripts|craco) test", "test"),
        GateTool("(vue-)?tsc|tsgo|tsd|svelte-check|(deno|astro|flow) check|nux[it] typecheck", "types"),
        GateTool("prettier", "lint", needs="--check|--list-different|-[cl]( |$)"),
        GateTool("eslint|oxlint|xo|standard|stylelint|tslint|jshint|biome (check|ci|lint)", "lint"),
        GateTool("(next|ng|expo|deno) lint", "lint"),
        GateTool("(nyc|c8) check-coverage", "coverage"),
    ),
    script_runners=(
        ScriptRunner(
            "npm|pnpm|yarn|bun|nr",
            "package.json",
            own_commands="ci|i|install|add|remove|publish|pack|audit|config|version",
            folder_options="--prefix|--cwd|--dir|-C",
            spreading="-r|--recursive|-ws?|-F|--filter|(--)?workspaces?",
            hook_sections=(("husky", "hooks"), ("simple-git-hooks",), ("lint-staged",)),
        ),
        ScriptRunner(
            "npm-run-all2?|run-[sp]|concurrently",
            "package.json",
            own_commands="",
            takes_many=True,
            name_prefix="(npm|pnpm|yarn|bun):",
        ),
    ),
    launchers=r"npx|pnpx|bunx|(npm|pnpm|yarn|bun) (exec|dlx|x)|corepack|cross-env|nyc|c8|istanbul cover"
    r"|node|tsx",
    launcher_options="--package|-p",
    task_runners="turbo|nx|lerna|grunt|gulp|deno task|lint-staged|node --run",
)
