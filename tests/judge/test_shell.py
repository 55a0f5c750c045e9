"""What a failing command does to its script. Bash itself is asked, and must agree."""

import shutil
import subprocess

import pytest

from hexacore.parsers.automation.shell import ShellScript

SCRIPTS = {
    "fails": [
        "gate",
        "set -e\ngate\necho done",
        "set -o errexit; (gate); echo done",
        "gate && echo done",
        "gate || exit 1\necho done",
        "gate || exit $?\necho done",
        "gate || { echo failed; false; }",
        "set -o pipefail\ngate 2>&1 | cat",
        "if ! gate; then exit 2; fi\necho done",
        "gate\nstatus=$?\necho done\nexit $status",
        'gate; status=$?; [ "$status" -eq 0 ]',
        "die() { exit 1; }\ngate || die\necho done",
        "function main {\n  gate\n}\nmain",
        "set -e\nfor name in a b; do\n  gate\ndone\necho done",
        "case a in\n  b) echo no ;;\n  a | c) gate ;;\nesac",
        "cat <<EOF\nexit 0\nEOF\ngate",
        'echo \'exit 0; \' "$(echo "a; b")" # exit 0\ngate \\\n  --all',
        "set -e\nnames=(a b)\ngate\necho done",
    ],
    "ignored": [
        "gate || true",
        "gate || :",
        "gate; exit 0",
        "gate\necho done",
        "set -e\nset +e\ngate\necho done",
        "set -e\ngate && echo passed\necho done",
        "set -e\ngate | cat",
        "set -e\nif gate; then echo passed; else echo failed; fi",
        "set -e\n(gate; echo done) || echo failed",
        "set -e\ntrap 'exit 0' EXIT\ngate",
        "set -e\n! gate",
    ],
    "unreached": [
        "exit 0\ngate",
        "true || gate",
        "if false; then gate; fi",
        "if true; then exit; fi\ngate",
        "unused() { gate; }",
    ],
}
CASES = [(text, effect) for effect, texts in SCRIPTS.items() for text in texts]


@pytest.mark.parametrize(("text", "effect"), CASES)
def test_the_effect_of_a_failure(text, effect):
    script = ShellScript(text)
    [gate] = [command for command in script.commands if command.words[0] == "gate"]
    assert script.effect_of(gate) == effect


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(("text", "effect"), CASES)
def test_bash_agrees(text, effect):
    gate = "gate() { echo RAN >&3; return 1; }\nexec 3>&2\n"
    ran = subprocess.run(["bash", "-c", gate + text], capture_output=True, text=True, check=False)
    assert effect == ("unreached" if "RAN" not in ran.stderr else "fails" if ran.returncode else "ignored")
