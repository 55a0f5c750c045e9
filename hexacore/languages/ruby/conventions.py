"""How Ruby's tests are named and found, and how RSpec and RuboCop are configured."""

from hexacore.languages.base.conventions import (
    ConfigFile,
    Conventions,
    Direction,
    GateTool,
    KeyTrait,
    file_list_in,
)

CONVENTIONS = Conventions(
    collected=r"/(spec/.*_spec|test/.*_test|test/(.*/)?test_[^/]*)\.rb$",
    tests_by_name=r"\.rb$",
    test_names=r"/test_[^/]*\.rb$",
    helpers=r"/rails[_-]helpers?\.\w+$",
    runner_files=(".rspec",),
    setup_options="--require|-r",
    config_files=(
        ConfigFile(r"\.rspec(?:-local)?|\.rubocop", "options"),
        ConfigFile(r"\.(?:rubocop|standard)(?:[_-]\w+)?\.yml", "yaml"),
        ConfigFile(r"\.simplecov|config/environments/test\.rb", "opaque"),
    ),
    dependency_files=r"gemfile|[^/]+\.gemspec",
    yaml_extensions=r"!ruby/\w+ ",
    setting_keys=(
        ("rspec", r"rspec", KeyTrait.RUNS_TESTS),
        ("rubocop", file_list_in(r"rubocop\.allcops"), Direction.FEWER_FILES),
    ),
    checkers="rspec|rubocop",
    narrowing_options="--example|--failure-exit-code",
    interpreters="ruby",
    gate_tools=(
        GateTool("rspec", "test", narrowing="-[eEP]|--pattern|--example-matches", variable="SPEC_OPTS"),
        GateTool("rails test", "test", narrowing="-n|--name"),
        GateTool("cucumber|parallel_(rspec|test)|bacon", "test"),
        GateTool("rubocop|standardrb|brakeman", "lint", narrowing="--except|--fail-level"),
        GateTool("srb tc|steep check", "types"),
    ),
    launchers="bundle exec|ruby",
    task_runners="rake",
)
