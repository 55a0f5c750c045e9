"""How Dart's tests are named and found, and how its analyzer and test runner are configured."""

from hexacore.languages.base.conventions import ConfigFile, Conventions, Direction, GateTool

CONVENTIONS = Conventions(
    collected=r"/(integration_)?test/.*_test\.dart$",
    tests_by_name=r"\.dart$",
    helpers=r"/flutter_test_config\.dart$",
    config_files=(
        ConfigFile(r"pubspec\.yaml", "yaml", "^workspace$"),
        ConfigFile(r"(?:analysis_options|dart_test)\.yaml", "yaml"),
    ),
    setting_keys=(
        ("dart test", r"^\.darttest\.paths$", Direction.FEWER_TESTS),
        ("dart test", r"includetags", Direction.NEW_VALUE),
        ("dart analyze", r"\.linter\.rules$|^\.analysisoptions\.include$", Direction.FEWER_RULES),
    ),
    strict_options=r"--fatal-\w+",
    gate_tools=(
        GateTool(
            "(dart|flutter|very_good)( pub)?( run)? test|pub run test",
            "test",
            narrowing="-[nNx]|--(plain-)?name",
        ),
        GateTool("(dart|flutter) analyze|dartanalyzer", "lint", narrowing="--no-fatal-warnings"),
        GateTool("(dart|flutter) format|dartfmt", "lint", needs="--set-exit-if-changed"),
    ),
    launchers="fvm",
    task_runners="melos",
)
