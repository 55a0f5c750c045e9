name: HexaCore verify
description: Verify a pull request with HexaCore, and put the report in the job's summary.
branding: {icon: check-circle, color: green}

inputs:
  since:
    description: The git ref to compare with. By default the pull request's base, or the commit before a push.
    default: ""
  require:
    description: The level of proof below which the job fails, exercised or proven. By default as hexacore.json says.
    default: ""
  checks:
    description: The checks to run, such as test,lint. By default as hexacore.json says, or test.
    default: ""
  working-directory:
    description: The workspace, if it is not the repository's root.
    default: "."

outputs:
  report:
    description: The path of the Markdown report.
    value: ${{ steps.verify.outputs.report }}

runs:
  using: composite
  steps:
    # HexaCore gets a Python and an environment of its own. Neither goes on PATH, where the project's is.
    - id: python
      uses: actions/setup-python@v5
      with: {python-version: "3.13", update-environment: false}

    - id: install
      name: Install HexaCore
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/hexacore.XXXXXX")
        "$PYTHON" -I -m venv "$venv"
        programs=$venv/bin
        [ -d "$programs" ] || programs=$venv/Scripts
        cd "$GITHUB_ACTION_PATH"
        "$programs/python" -I -m pip install --quiet --disable-pip-version-check --constraint constraints.txt .
        echo "hexacore=$programs/hexacore" >> "$GITHUB_OUTPUT"

    - id: verify
      name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        VERIFY_PROGRAM: ${{ steps.install.outputs.hexacore }}
        VERIFY_SINCE: ${{ inputs.since }}
        VERIFY_REQUIRE: ${{ inputs.require }}
        VERIFY_CHECKS: ${{ inputs.checks }}
        VERIFY_BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        VERIFY_BRANCH: ${{ github.base_ref || github.event.repository.default_branch }}
      run: |
        fetch() { git fetch --quiet --no-tags "$@"; }
        has() { git rev-parse --quiet --verify --end-of-options "$1^{commit}" > /dev/null; }

        verify() {
          # The point where the work branched off has to be in the clone.
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
            fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*" || {
              echo "The clone is shallow; check out with fetch-depth: 0." >&2
              return 1
            }
          fi
          local since=$VERIFY_SINCE
          # A new branch has no commit before it, and after a forced push that commit is gone.
          if [ -z "$since" ] && [ -z "$GITHUB_BASE_REF" ] && has "$VERIFY_BEFORE"; then
            since=$VERIFY_BEFORE
          fi
          "$VERIFY_PROGRAM" verify --workspace . --format markdown "--since=${since:-origin/$VERIFY_BRANCH}" \
            ${VERIFY_REQUIRE:+"--require=$VERIFY_REQUIRE"} ${VERIFY_CHECKS:+"--checks=$VERIFY_CHECKS"}
        }

        folder=$(mktemp -d "$RUNNER_TEMP/hexacore-report.XXXXXX")
        report=$folder/report.md
        status=0
        verify > "$report" 2> "$folder/errors" || status=$?
        if [ ! -s "$report" ]; then
          # Indented, an error is a block of code whatever it holds.
          { printf '# HexaCore could not verify\n\n'; tr '\r' '\n' < "$folder/errors" | sed 's/^/    /'; } > "$report"
          status=1
        fi
        cat "$report" >> "$GITHUB_STEP_SUMMARY"
        echo "report=$report" >> "$GITHUB_OUTPUT"

        # The report quotes the tests' output, in which the runner must not look for commands.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        cat "$report"
        echo "::$token::"
        exit "$status"
