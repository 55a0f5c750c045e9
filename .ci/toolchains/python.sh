#!/usr/bin/env bash
# Poetry, Pipenv, setuptools and a mypy from before JSON output, for the tests of Python hosts.
set -euo pipefail
folder="${HEXACORE_TEST_TOOLCHAINS:-$(cd "$(dirname "$0")/../.." && pwd)/.toolchains}/python"
[ -e "$folder/ready" ] && exit
python3 -m venv "$folder"
"$folder/bin/pip" install --quiet --no-compile "poetry>=2,<3" "pipenv>=2025" "setuptools>=70.1" "mypy==1.10.1"
touch "$folder/ready"
