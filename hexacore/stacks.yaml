# yaml-language-server: $schema=../docs/stacks.schema.json
# The stacks that HexaCore knows. A workspace's .hexagen/stacks.yaml is merged over this file:
# see docs/pipelines.md for the keys.

defaults:
  # A scratch copy must not build into the workspace's folders, or install itself into its environment.
  # These are for every stack, since one language's build may call another's.
  copyEnv:
    CARGO_TARGET_DIR: "{cache}/cargo"
    CARGO_BUILD_BUILD_DIR: "{cache}/cargo"
    MIX_BUILD_ROOT: "{cache}/mix"
    MIX_BUILD_PATH: ""
    PYTHONDONTWRITEBYTECODE: 1
    UV_NO_SYNC: 1
  pipelines:
    orchestrate:
      rules: {task: rules, retries: 1, timeout: 60}
      scaffold: {task: scaffold, each: slices, needs: [rules], retries: 1, timeout: 120}
      audit: {task: audit, needs: [scaffold], retries: 1, timeout: 300}
      qa: {task: qa, each: checks, needs: [scaffold], retries: 1, timeout: 1800}
      auto_fix: {task: auto_fix, needs: [audit, qa], when: red, timeout: 7200}
    verify:
      # Each check keeps its own time, so these steps have no limit to speak of.
      judge: {task: judge, timeout: 86400}
      audit: {task: audit, timeout: 86400}
      qa: {task: qa, each: checks, timeout: 86400}
      # These four follow the checks, and share the budget that hexacore.json sets.
      old_tests: {task: old_tests, timeout: 86400}
      new_tests: {task: new_tests, timeout: 86400}
      coverage: {task: coverage, timeout: 86400}
      # Only where `proven` is required and nothing else can show it. `when: always` turns it on.
      mutants: {task: mutants, timeout: 86400}
    auto_fix:
      fixers: [stack, sampling, model]
      attempts: 3
      guards: [test]
      briefChars: 18000
      replyTimeout: 120
      patch: {retries: 1, timeout: 3600}
      qa: {retries: 1, timeout: 3600}
      rollback: {retries: 2, timeout: 120}

stacks:
  python:
    language: python
    toolchain: {python3: "Install Python from python.org."}
    detect:
      files: [pyproject.toml, requirements.txt, setup.py, Pipfile]
    sources: ["*.py"]
    tests: ["test_*.py", "*_test.py", tests.py, conftest.py, tests/, test/]
    layout: ["**/slices/{slice}/**"]
    caches: [__pycache__, .pytest_cache, .mypy_cache, .ruff_cache]
    toolDirs: [.venv/bin, venv/bin, env/bin, .venv/Scripts, venv/Scripts, env/Scripts]
    # Checks write no cache in the project, and read bytecode only from where stale files are looked for.
    env: {PYTHONDONTWRITEBYTECODE: 1, PYTHONPYCACHEPREFIX: "", MYPY_CACHE_DIR: "{cache}/mypy",
          RUFF_CACHE_DIR: "{cache}/ruff"}
    checks:
      test:
        run: [python, -m, pytest, "--junitxml={report}", -o, junit_family=xunit1, -o, "cache_dir={scratch}/pytest",
              --tb=short, --color=no, "{scope}"]
        report: pytest
        emptyExitCodes: [5]
        probe: [python, -m, pytest, --version]
        missing: '^.*: No module named pytest$'
        install: Run `pip install pytest` in the project's virtual environment.
      typecheck:
        report: mypy
        probe: [python, -m, mypy, --version]
        missing: '^.*: No module named mypy$|unrecognized arguments: --output'
        install: Run `pip install mypy` in the project's virtual environment.
        variants:
          configured:
            when: &mypy-knows-its-files
              - {file: "*mypy.ini", contains: '^(files|packages|modules)\s*='}
              - {file: setup.cfg, contains: '^\[mypy\](\n(?!\[).*)*?\n(files|packages|modules)\s*='}
              - {file: pyproject.toml, contains: '^\[tool\.mypy\].*(\n(?!\[).*)*?\n\s*(files|packages|modules)\s*='}
            run: [python, -m, mypy, --output, json]
          whole-folder:
            unless: *mypy-knows-its-files
            run: [python, -m, mypy, --output, json, .]
          # Before 1.11, mypy has only plain output.
          configured-plain: {when: *mypy-knows-its-files, run: [python, -m, mypy, --no-pretty]}
          whole-folder-plain: {unless: *mypy-knows-its-files, run: [python, -m, mypy, --no-pretty, .]}
      lint:
        run: [ruff, check, --no-fix, --no-fix-only, --output-format, json, --output-file, "{report}", .]
        report: ruff
        install: Run `pip install ruff` in the project's virtual environment.
      build:
        run: [python, -m, compileall, -q, -f, -i, "{fileList}"]
        env: {PYTHONPYCACHEPREFIX: "{scratch}/bytecode"}
        report: compileall
    fixers:
      ruff: {run: [ruff, check, --fix, --no-unsafe-fixes, --exit-zero, --quiet, "{files}"]}
    # Tests load only the files that they import, so it takes another check to see that the rest compiles.
    pipelines: &guarded-by-build {auto_fix: {guards: [test, build]}}

  node:
    language: javascript
    toolchain: {node: "Install Node.js from nodejs.org."}
    detect:
      files: [package.json]
    sources: &javascript-sources ["*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.jsx", "*.mjs", "*.cjs",
                                  "*.vue", "*.svelte", "*.astro"]
    tests: &javascript-tests ["*.test.*", "*.spec.*", "*.e2e-spec.*", __tests__/, __mocks__/, test/, tests/]
    layout: ["src/features/{slice}/**"]
    installed: &javascript-installed [node_modules, .yarn, .nuxt, .svelte-kit]
    manifests: &javascript-manifests ["tsconfig*.json"]
    toolDirs: &javascript-tools [node_modules/.bin]
    env: &javascript-env
      NEXT_TELEMETRY_DISABLED: 1
      NUXT_TELEMETRY_DISABLED: 1
      ASTRO_TELEMETRY_DISABLED: 1
      GATSBY_TELEMETRY_DISABLED: 1
      TURBO_TELEMETRY_DISABLED: 1
      STORYBOOK_DISABLE_TELEMETRY: 1
      EXPO_NO_TELEMETRY: 1
      NG_CLI_ANALYTICS: false
    # {options} is what the project's own `test` or `lint` script passes to that program.
    checks: &javascript-checks
      test:
        report: javascript-tests
        stopsEarly:
          - {file: package.json, contains: &bails '\bbail\W?\s*:\s*(true|[1-9])'}
          - {file: "*.config.*", contains: *bails}
          - {file: .mocharc*, contains: *bails}
        # With CI set, no runner watches or writes snapshots.
        env: {CI: true, HEXACORE_TEST_REPORT: "{report}"}
        install: &javascript-install Install the project's dependencies with its package manager.
        # Of those that apply, the one that the project's test script names is used.
        variants:
          vitest:
            when:
              - {file: package.json, contains: &names-vitest '\bvitest\b'}
              - {file: ../package.json, contains: *names-vitest}
              - {file: ../../package.json, contains: *names-vitest}
              - {file: ../../../package.json, contains: *names-vitest}
              - {file: vitest.config.*}
              - {file: node_modules/.bin/vitest}
            run: [vitest, run, "{options}", --reporter=default, "--reporter={support}/vitest_reporter.mjs",
                  --passWithNoTests, --no-color, "{scope}"]
          jest:
            when:
              - {file: package.json, contains: &names-jest '\b(jest|react-scripts|craco)\b'}
              - {file: ../package.json, contains: *names-jest}
              - {file: ../../package.json, contains: *names-jest}
              - {file: ../../../package.json, contains: *names-jest}
              - {file: jest.config.*}
              - {file: node_modules/.bin/jest}
            run: [jest, "{options}", --reporters=default, "--reporters={support}/jest_reporter.cjs", --ci,
                  --watchAll=false, --watchman=false, --testLocationInResults, --passWithNoTests, "{scope}"]
          mocha:
            when:
              - {file: package.json, contains: &names-mocha '\b_?mocha\b'}
              - {file: ../../package.json, contains: *names-mocha}
              - {file: node_modules/.bin/mocha}
            run: [mocha, "{options}", "--reporter={support}/mocha_reporter.cjs", --watch=false, "{scope}"]
          node-test:
            run: [node, --test, "{options}", --test-reporter=spec, --test-reporter-destination=stdout,
                  "--test-reporter={supportUrl}/node_test_reporter.mjs", --test-reporter-destination=stdout,
                  "{scope}"]
      typecheck:
        report: tsc
        install: *javascript-install
        variants:
          vue-references:
            when: [&builds-vue {file: package.json, contains: 'vue-tsc (-b|--build)\b'}]
            run: [vue-tsc, --build, --force, --pretty, "false"]
          vue:
            when: [&has-vue-tsc {file: package.json, contains: '"vue-tsc"\s*:'}]
            unless: [*builds-vue]
            run: [vue-tsc, --noEmit, --pretty, "false"]
          references:
            when: [&has-references {file: tsconfig.json, contains: '"references"\s*:'}]
            unless: [*has-vue-tsc]
            run: [node, "{support}/tsc_references.cjs"]
            probe: [node, -e, "require.resolve('typescript/package.json')"]
            missing: '^typescript was not found in node_modules$'
            emptyExitCodes: [9]
          tsc:
            when: [{file: tsconfig.json}]
            unless: [*has-references, *has-vue-tsc]
            run: [tsc, --noEmit, --pretty, "false", --incremental, --tsBuildInfoFile, "{scratch}/tsbuildinfo"]
      lint:
        when:
          - {file: eslint.config.*}
          - {file: .eslintrc*}
          - {file: package.json, contains: '"eslintConfig"\s*:|"lint"\s*:\s*"[^"]*\beslint\b'}
          - {file: ../eslint.config.*}
          - {file: ../../eslint.config.*}
          - {file: ../../.eslintrc*}
        run: [eslint, --format, json, --output-file, "{report}", "{options}"]
        report: eslint
        install: *javascript-install
      build:
        when:
          - file: package.json
            contains: '"scripts"\s*:\s*\{(\s*"[^"]*"\s*:\s*"([^"\\]|\\.)*"\s*,)*\s*"build"\s*:'
        # That would upload the project to a build service.
        unless: [{file: package.json, contains: '"build"\s*:\s*"[^"]*\beas(-cli)? build'}]
        # npm runs a script of a pnpm or Yarn project too, and unlike them never installs first.
        run: [npm, run, build]
        env: {npm_config_update_notifier: false, npm_config_yes: false, COREPACK_ENABLE_NETWORK: 0}
        report: tsc
        missing: '^(\S*sh: (\d+: |line \d+: )?[\w-]+: (command )?not found|''[\w-]+'' is not recognized as)'
        install: *javascript-install
    fixers: &javascript-fixers
      eslint: {run: [eslint, --fix, "{options}", "{files}"]}
    pipelines: &guarded-by-types {auto_fix: {guards: [test, typecheck]}}

  react:
    language: javascript
    toolchain: {node: "Install Node.js from nodejs.org."}
    detect:
      files: [package.json]
      when: [{file: package.json, contains: '"react"\s*:'}]
      replaces: [node]
    sources: *javascript-sources
    tests: *javascript-tests
    layout: ["src/features/{slice}/**"]
    installed: *javascript-installed
    manifests: *javascript-manifests
    toolDirs: *javascript-tools
    env: *javascript-env
    checks: *javascript-checks
    fixers: *javascript-fixers
    pipelines: *guarded-by-types

  reactnative:
    language: javascript
    toolchain: {node: "Install Node.js from nodejs.org."}
    detect:
      files: [package.json]
      when: [{file: package.json, contains: '"react-native"\s*:\s*"[^.]'}]
      replaces: [node, react]
    sources: *javascript-sources
    tests: *javascript-tests
    layout: ["src/features/{slice}/**"]
    installed: *javascript-installed
    manifests: *javascript-manifests
    toolDirs: *javascript-tools
    env: *javascript-env
    checks: *javascript-checks
    fixers: *javascript-fixers
    pipelines: *guarded-by-types

  go:
    language: go
    toolchain: {go: "Install Go from go.dev/dl."}
    detect:
      files: [go.mod]
    sources: ["*.go"]
    tests: ["*_test.go", testdata/]
    layout: ["internal/slices/{slice}/**"]
    installed: [vendor]
    manifests: [go.work]
    # With no proxy, Go downloads neither a module nor a toolchain, and still uses those that it has.
    env: {GOPROXY: "off", GONOPROXY: none}
    # {mod} keeps go.mod as it is, and {devNull} keeps binaries out of the project.
    checks:
      test:
        run: [go, test, "{mod}", -json, -count=1, "{scope}"]
        defaultScope: [./...]
        report: go-test
        missing: &go-missing >-
          module lookup disabled by GOPROXY=off|download go\S+( for \S+)?: toolchain not available|requires go >= \S+
          \(running go [^)]*\)|cannot find "go[\w.]+" in PATH
        install: &go-install Run `go mod download`, with the version of Go that go.mod asks for.
      typecheck: &go-build
        run: [go, build, "{mod}", -o, "{devNull}", ./...]
        report: go-build
        missing: *go-missing
        install: *go-install
      lint:
        run: [go, vet, "{mod}", ./...]
        report: go-build
        missing: *go-missing
        install: *go-install
      build: *go-build
    fixers:
      # `go vet` repairs nothing by itself. This is for a lint command of your own that checks the format.
      gofmt: {run: [gofmt, -w, "{files}"]}

  rust:
    language: rust
    toolchain: {cargo: "Install Rust from rustup.rs."}
    detect:
      files: [Cargo.toml]
      ownsNested: [{file: Cargo.toml, contains: '^\[workspace[\].]'}]
    sources: ["*.rs"]
    tests: [tests/, tests.rs, benches/]
    layout: ["**/src/slices/{slice}/**"]
    caches: [target]
    installed: [vendor]
    env:
      RUSTUP_AUTO_INSTALL: 0
      CARGO_TERM_COLOR: never
      CARGO_TERM_QUIET: false
      CARGO_TERM_VERBOSE: false
      CARGO_TERM_PROGRESS_WHEN: never
    # {packages} is the whole workspace, {locked} keeps Cargo.lock as it is, and {targets} adds tests and examples.
    checks:
      test:
        run: [cargo, test, "{packages}", --offline, "{locked}", --no-fail-fast, --message-format=json, "{scope}"]
        # A backtrace leads from a panic in a library to its caller. Error values stay without one.
        env: {RUST_BACKTRACE: 1, RUST_LIB_BACKTRACE: 0, RUST_TEST_NOCAPTURE: 0}
        report: cargo-test
        missing: &cargo-missing >-
          (?<=^error: )(no matching package named `[^`]*` found(?=[\s\S]*offline)|failed to download `[^`]*`|failed
          to select a version for the requirement `[^`]*`(?=[\s\S]*offline)|(the|cannot \w+ the) lock file .* --locked
          was passed|toolchain '[^']*' is not installed|'cargo-clippy[^']*' is not installed|no such (sub)?command: `clippy`|rustup
          could not choose a version)|can't checkout from '[^']*': you are in the offline mode
        install: &cargo-install Run `cargo fetch`, with the toolchain that the project asks for.
      typecheck:
        run: [cargo, check, "{packages}", "{targets}", --offline, "{locked}", --message-format=json]
        report: cargo
        missing: *cargo-missing
        install: *cargo-install
      lint:
        run: [cargo, clippy, "{packages}", "{targets}", --offline, "{locked}", --message-format=json, --, -D, warnings]
        report: cargo
        probe: [cargo, clippy, --version]
        missing: *cargo-missing
        install: Run `rustup component add clippy` and `cargo fetch`.
      build:
        run: [cargo, build, "{packages}", --offline, "{locked}", --message-format=json]
        report: cargo
        missing: *cargo-missing
        install: *cargo-install
    # Without --lib or --bins, Clippy would rewrite tests too.
    fixers:
      clippy:
        when: &has-a-library [{file: src/lib.rs}, {file: "*/src/lib.rs"}, {file: "*/*/src/lib.rs"}]
        run: [cargo, clippy, --fix, --allow-dirty, --allow-no-vcs, "{packages}", --lib, --bins, --offline, "{locked}"]
      clippy-programs:
        unless: *has-a-library
        run: [cargo, clippy, --fix, --allow-dirty, --allow-no-vcs, "{packages}", --bins, --offline, "{locked}"]

  dotnet:
    language: csharp
    toolchain: {dotnet: "Install the .NET SDK from dotnet.microsoft.com."}
    detect:
      files: ["*.csproj", "*.sln", "*.slnx"]
      ownsNested: [{file: "*.sln"}, {file: "*.slnx"}]
      when:
        - {file: "*.sln"}
        - {file: "*.slnx"}
        # A test project belongs to the project that it references, with or without a solution.
        - file: "*.csproj"
          contains: '(?is)\A(?!(?=.*<ProjectReference\s).*(<IsTestProject>\s*true|"(Microsoft\.NET\.Test\.Sdk|xunit|nunit|mstest)["./,]))'
    sources: ["*.cs"]
    tests: ["*Tests.cs", "*Test.cs", "*Tests/", "*.Test/", test/, tests/]
    layout: ["**/Features/{slice}/**"]
    caches: [bin, obj]
    manifests: ["*.props", "*.targets"]
    env:
      DOTNET_CLI_TELEMETRY_OPTOUT: 1
      TESTINGPLATFORM_TELEMETRY_OPTOUT: 1
      DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: true
      DOTNET_GENERATE_ASPNET_CERTIFICATE: false
      DOTNET_NOLOGO: 1
      DOTNET_CLI_UI_LANGUAGE: en
      MSBUILDTERMINALLOGGER: "off"
      # No build server outlives a check.
      DOTNET_CLI_USE_MSBUILD_SERVER: 0
      MSBUILDDISABLENODEREUSE: 1
      UseRazorBuildServer: false
      UseSharedCompilation: false
    # {target} is the solution or project, {restore} keeps NuGet from downloading, and {trx} asks for the report.
    checks:
      test:
        run: [dotnet, test, "{target}", "{restore}", "{trx}", --results-directory, "{reportDir}", "{scope}"]
        report: trx
        emptyExitCodes: [8]
        missing: &dotnet-missing >-
          (?<=error )(NU(1004|110[0-3]|1301)|NETSDK(1004|1045|1147)): .*?(?=\. | \[|$)|Restore operation failed|A
          compatible \.NET SDK was not found|No \.NET SDKs were found
        install: &dotnet-install Install the .NET SDK that the project asks for, and run `dotnet restore`.
      typecheck: &dotnet-build
        run: [dotnet, build, "{target}", "{restore}"]
        report: msbuild
        missing: *dotnet-missing
        install: *dotnet-install
      lint:
        run: [dotnet, format, "{target}", "{restore}", --verify-no-changes, --report, "{reportDir}"]
        report: dotnet-format
        missing: *dotnet-missing
        install: *dotnet-install
      build: *dotnet-build
    fixers:
      dotnet-format: {run: [dotnet, format, "{target}", "{restore}", --include, "{files}"]}

  laravel:
    language: php
    toolchain: {php: Install PHP 8 from php.net., composer: Install Composer 2 from getcomposer.org.}
    detect:
      files: [composer.json]
    sources: ["*.php", "!*.blade.php", "!vendor/**", "!storage/**", "!bootstrap/cache/**"]
    tests: ["*Test.php", tests/, Tests/, test/]
    # The PSR-4 root is app/ in Laravel, and any folder elsewhere.
    layout: ["**/Features/{slice}/**"]
    caches: [.phpunit.cache]
    installed: [vendor]
    toolDirs: [vendor/bin]
    # laravel/pao rewrites the tools' output when it finds that a coding agent runs them.
    env: {PAO_DISABLE: 1}
    checks:
      test:
        report: phpunit
        stopsEarly: [{file: phpunit*.xml*, contains: '\bstopOn(Failure|Error|Defect)="true"'}]
        # Cached settings outrank phpunit.xml's, so that tests would use, and wipe, the real database.
        env: {APP_CONFIG_CACHE: "{scratch}/config.php", APP_ROUTES_CACHE: "{scratch}/routes.php"}
        missing: &composer-missing
          '(Cannot open (file|bootstrap script)|Failed opening required) ["''].*vendor.autoload\.php["'']|^.*env: .?php.?: No such file.*'
        variants:
          pest:
            when: &uses-pest [{file: composer.json, contains: '"pestphp/pest"\s*:'}]
            run: [pest, --ci, --log-junit, "{report}", --colors=never, --no-coverage, "{scope}"]
            install: Run `composer install`.
          phpunit:
            # PHPUnit alone would run only some of a Pest project's tests.
            unless: *uses-pest
            run: [phpunit, --log-junit, "{report}", --colors=never, --do-not-cache-result, --no-coverage,
                  -d, display_errors=stderr, "{scope}"]
            install: Run `composer install`, or `composer require --dev phpunit/phpunit` if it is not listed.
      typecheck:
        report: phpstan
        stdoutIsReport: true
        missing: *composer-missing
        install: Run `composer install`, or `composer require --dev phpstan/phpstan` if it is not listed.
        variants:
          configured:
            when: &phpstan-has-paths [{file: "*phpstan*.neon*", contains: '^\s+paths:'}]
            run: [phpstan, analyse, --error-format=json, --no-progress, --no-interaction, --memory-limit=2G]
          autoloaded:
            when:
              - {file: "*phpstan*.neon*"}
              - {file: composer.json, contains: '"(phpstan/phpstan|\w+/larastan)"\s*:'}
            unless: *phpstan-has-paths
            run: [phpstan, analyse, --error-format=json, --no-progress, --no-interaction, --memory-limit=2G,
                  "{autoloaded}"]
      lint:
        report: phpcs
        missing: *composer-missing
        install: Run `composer install`, or `composer require --dev squizlabs/php_codesniffer` if it is not listed.
        variants:
          pint:
            when: &uses-pint [{file: pint.json}, {file: composer.json, contains: '"laravel/pint"\s*:'}]
            # Only a verbose report has the rules and the diff, which gives the line.
            run: [pint, --test, --format=json, -v]
            report: pint
            stdoutIsReport: true
            install: Run `composer install`, or `composer require --dev laravel/pint` if it is not listed.
          phpcs:
            when: &phpcs-has-files [{file: "*phpcs.xml*", contains: '<file[\s>]'}]
            run: [phpcs, -q, --no-colors, --no-cache, "--report-json={report}"]
          phpcs-all-sources:
            when: [{file: "*phpcs.xml*"}]
            unless: *phpcs-has-files
            run: [phpcs, -q, --no-colors, --no-cache, "--report-json={report}", "--file-list={fileList}"]
          phpcs-psr12:
            when: [{file: composer.json, contains: '"squizlabs/php_codesniffer"\s*:'}]
            unless: [{file: "*phpcs.xml*"}]
            run: [phpcs, -q, --no-colors, --standard=PSR12, "--report-json={report}", "--file-list={fileList}"]
      build:
        run: [php, "{support}/php_lint.php", "{fileList}"]
        report: pattern
        pattern: '^(?P<name>Parse error|Fatal error): (?P<message>.+) in (?P<file>\./.+) on line (?P<line>\d+)$'
        install: Install PHP 8.
    fixers:
      pint: {when: *uses-pint, run: [pint, "{files}"]}
      phpcbf: {when: [{file: "*phpcs.xml*"}], unless: *uses-pint, run: [phpcbf, -q, --no-cache, "{files}"]}
      phpcbf-psr12:
        unless: [{file: "*phpcs.xml*"}, {file: pint.json}, {file: composer.json, contains: '"laravel/pint"\s*:'}]
        run: [phpcbf, -q, --standard=PSR12, "{files}"]
    pipelines: *guarded-by-build

  flutter:
    language: dart
    toolchain: {dart: "Install Flutter, which comes with Dart, from flutter.dev."}
    detect:
      files: [pubspec.yaml]
    sources: ["*.dart"]
    tests: ["*_test.dart", test/, integration_test/]
    layout: ["lib/features/{slice}/**"]
    caches: [.dart_tool]
    installed: [.dart_tool]
    manifests: [package_config.json, pubspec.lock, pubspec_overrides.yaml]
    toolDirs: [.fvm/flutter_sdk/bin]
    env: {DASH__SUPPRESS_ANALYTICS: true, FLUTTER_SUPPRESS_ANALYTICS: true}
    checks:
      # The events of `--machine`, but in a file, where nothing that a test writes can garble them.
      test:
        report: dart-test
        emptyExitCodes: [79]
        variants:
          flutter:
            when: &uses-flutter [{file: pubspec.yaml, contains: '^[^#\n]*\bsdk["'']?\s*:\s*["'']?flutter\b'}]
            run: [flutter, --no-version-check, test, --no-pub, --reporter, expanded,
                  --file-reporter, "json:{report}", "{scope}"]
            missing: 'cannot run without a dependency on either "package:flutter_test" or "package:test"'
            install: This check needs Flutter, flutter_test in dev_dependencies, and files named *_test.dart.
          dart:
            unless: *uses-flutter
            run: [dart, test, --no-color, --reporter, expanded, --file-reporter, "json:{report}", "{scope}"]
            install: This check needs Dart, test in dev_dependencies, and files named *_test.dart.
      # `flutter analyze` runs the same analyzer, but has no machine-readable output.
      typecheck:
        run: [dart, analyze, --format=machine, --no-fatal-warnings]
        report: dart-errors
        install: &dart-install This check needs the Dart SDK, which comes with Flutter.
      lint:
        run: [dart, analyze, --format=machine, --fatal-infos]
        report: dart-analyze
        install: *dart-install
    fixers:
      dart-fix: {checks: [typecheck, lint], run: [dart, fix, --apply]}
    pipelines: *guarded-by-types

  ruby:
    language: ruby
    toolchain: {ruby: Install Ruby 2.7 or later from ruby-lang.org.}
    detect:
      files: [Gemfile]
    # A generator's templates are ERB, whatever their names end in.
    sources: ["*.rb", "!vendor/**", "!**/generators/**/templates/**"]
    tests: ["*_spec.rb", "*_test.rb", spec/, test/]
    layout: ["app/features/{slice}/**"]
    installed: [vendor, .bundle]
    manifests: [Gemfile.lock]
    checks:
      test:
        run: [ruby, "{support}/bundle_exec.rb", rspec-core, rspec, --require, "{support}/rspec_formatter.rb",
              --format, HexaCoreFormatter, --out, "{report}", --format, progress, --no-color, "{scope}"]
        probe: [ruby, "{support}/bundle_exec.rb", rspec-core, rspec, --version]
        report: rspec
        stopsEarly:
          - {file: .rspec*, contains: '^[^#\n]*--fail-fast'}
          - {file: spec/*_helper.rb, contains: '^[^#\n]*\.fail_fast\s*=(?!\s*false)'}
        missing: '(?<=^Bundler: ).+'
        install: Add rspec (rspec-rails for Rails) to the Gemfile if it is not there, and run `bundle install`.
      lint:
        report: rubocop
        env: {RUBOCOP_CACHE_ROOT: "{cache}", RUBOCOP_OPTS: ""}
        missing: '(?<=^Bundler: ).+|cannot load such file -- (rubocop|standard)\S*|Unable to find gem \S+'
        install: Add rubocop to the Gemfile if it is not there, and run `bundle install`.
        variants:
          bundled:
            when: &bundles-rubocop
              - {file: Gemfile, contains: '^[^#\n]*["''](rubocop|standard)'}
              - {file: Gemfile.lock, contains: '^ +rubocop \('}
              - {file: "*.gemspec", contains: '^[^#\n]*dependency\W+rubocop'}
            run: [ruby, "{support}/bundle_exec.rb", rubocop, rubocop, --format, json, --out, "{report}"]
            probe: [ruby, "{support}/bundle_exec.rb", rubocop, rubocop, --version]
          installed:
            unless: *bundles-rubocop
            run: [rubocop, --format, json, --out, "{report}"]
      build:
        run: [ruby, "{support}/ruby_syntax.rb", "{fileList}"]
        report: pattern
        pattern: '^(?P<file>\./.+?):(?P<line>\d+): (?P<name>\w+Error): (?P<message>.+)'
        install: Install Ruby.
    fixers:
      bundled-rubocop:
        when: *bundles-rubocop
        run: [ruby, "{support}/bundle_exec.rb", rubocop, rubocop, -a, "{files}"]
        env: &rubocop-env {RUBOCOP_CACHE_ROOT: "{cache}", RUBOCOP_OPTS: ""}
      rubocop: {unless: *bundles-rubocop, run: [rubocop, -a, "{files}"], env: *rubocop-env}
    pipelines: *guarded-by-build

  elixir:
    language: elixir
    toolchain: {elixir: Install Elixir 1.14 or later from elixir-lang.org.}
    detect:
      files: [mix.exs]
      ownsNested: [{file: mix.exs, contains: 'apps_path:'}]
    sources: ["*.ex", "*.exs"]
    tests: ["*_test.exs", test/]
    layout: ["**/lib/*/{slice}/**"]
    caches: [_build, .elixir_ls]
    installed: [deps]
    env: {HEX_OFFLINE: 1}
    # +fnu: file names are UTF-8 in any locale.
    checks:
      test:
        run: [elixir, --erl, +fnu, -r, "{support}/mix_checks.exs", -r, "{support}/ex_unit_formatter.exs",
              -S, mix, hexacore.test, "{scope}"]
        env: {MIX_ENV: test, HEXACORE_REPORT: "{report}"}
        report: mix
        emptyExitCodes: [79]
        missing: &mix-missing >-
          (?<=\*\* \(Mix\) )(Can't continue due to errors on dependencies|Could not find (an SCM|"?rebar).*|(Unknown|Unavailable)
          dependency \S+|Formatter plugin \S+ cannot be found|You're trying to run .*)
        install: &mix-install Install the Elixir that mix.exs asks for, and run `mix deps.get`.
      typecheck:
        run: [elixir, --erl, +fnu, -r, "{support}/mix_checks.exs", -S, mix,
              hexacore.compile, --warnings-as-errors]
        env: &mix-report {HEXACORE_REPORT: "{report}"}
        report: mix
        emptyExitCodes: [79]
        missing: *mix-missing
        install: *mix-install
      lint:
        when: [{file: .formatter.exs}]
        run: [elixir, --erl, +fnu, -r, "{support}/mix_checks.exs", -S, mix, hexacore.format]
        env: *mix-report
        report: mix
        emptyExitCodes: [79]
        missing: *mix-missing
        install: *mix-install
      build:
        run: [elixir, --erl, +fnu, -r, "{support}/mix_checks.exs", -S, mix, hexacore.compile]
        env: *mix-report
        report: mix
        emptyExitCodes: [79]
        missing: *mix-missing
        install: *mix-install
    fixers:
      mix-format: {run: [elixir, --erl, +fnu, -S, mix, format, "{files}"]}
