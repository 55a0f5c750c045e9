"""How PHP's tests are named and found, and how PHPUnit, PHPStan and the like are configured."""

from hexacore.languages.base.conventions import (
    ConfigFile,
    Conventions,
    Direction,
    GateTool,
    KeyTrait,
    ScriptRunner,
    file_list_in,
)

_COMPOSER = r"^(scripts\.(?!post-|dev\b)|autoload-dev\b|extra\.(phpstan|pest))"

CONVENTIONS = Conventions(
    collected=r"/[tT]ests?/.*Test\.php$",
    test_code=r"[._]tests?\.php$",
    runner_files=("phpunit",),
    setup_keys="bootstrap(?:Files)?",
    config_files=(
        ConfigFile(r"composer\.json", "json", _COMPOSER),
        ConfigFile(r"\.?(?:phpunit|phpcs|psalm|phpmd)(?:[.-]\w+)?\.xml(?:\.dist)?", "xml"),
        ConfigFile(r"\.?phpstan[\w.-]*\.neon(?:\.dist)?", "yaml"),
        ConfigFile(r"pint\.json", "json"),
        ConfigFile(r"\.php[-_]cs[\w.-]*", "opaque"),
    ),
    yaml_extensions=r"(?<=[-:] )%(?=\w+%)",  # PHPStan's NEON has bare %parameters%.
    setting_keys=(
        ("phpunit", r"\.testsuite\.(directory|file)$", Direction.FEWER_TESTS),
        ("phpunit", r"testsuite", KeyTrait.NONE_BY_DEFAULT),
        ("phpunit", r"testsuite", KeyTrait.REQUIRED),
        ("phpunit", r"defaulttestsuite|groups\.include|\.suffix$", Direction.NEW_VALUE),
        ("phpstan", file_list_in(r"phpstan\.parameters"), Direction.FEWER_FILES),
        ("phpcs", file_list_in(r"phpcs\.ruleset"), Direction.FEWER_FILES),
        ("phpcs", r"\.rule\.ref$", Direction.FEWER_RULES),
        ("psalm", r"\.errorlevel$", Direction.HIGHER_NUMBER),
    ),
    default_values=("Test.php", ".php"),
    checkers="phpunit|pest|paratest|phpstan|psalm|phpcs|pint",
    narrowing_options="--testsuite|--group",
    interpreters="php",
    gate_tools=(
        GateTool("(simple-)?phpunit|pest|paratest|behat|artisan test|codecept run", "test"),
        GateTool("phpstan( analy[sz]e)?|psalm", "types"),
        GateTool("phpcs|phpmd", "lint"),
        GateTool("pint|php-cs-fixer", "lint", needs="--test|--dry-run|check"),
    ),
    script_runners=(
        ScriptRunner(
            "composer",
            "composer.json",
            own_commands="install|update|require|validate|audit|config",
            folder_options="-d|--working-dir",
        ),
    ),
    launchers="php|phpdbg|sail|composer exec",
)
