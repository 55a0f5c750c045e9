"""Tokens that only the rule set knows. Each is made up, and put together so that no scanner reports it."""

import hashlib
import subprocess
import sys

import pytest

from hexacore.parsers.secrets import find_credential, mask_secrets
from tests.memory.test_secrets import ISSUED, RANDOM

HEX = hashlib.sha256(b"made up").hexdigest()
PULUMI = "pul-" + HEX[:40]
TOKENS = [
    PULUMI,
    "pnu_" + RANDOM,
    "gsk_" + (RANDOM + RANDOM[::-1])[:52],
    "shpat_" + HEX[:32],
    "dop_v1_" + HEX,
    "dapi" + HEX[:32],
    "dp.pt." + (RANDOM + RANDOM[::-1])[:43],
    f"PMAK-{HEX[:24]}-{HEX[30:]}",
]
PLACES = [
    "Use {}.",
    "got '{}', twice: {}",
    "https://example.invalid/a/{}/b",
    "first\\n{}\\n",
    "\x1b[31m{}\x1b[0m",
    "ñ test[first-{}-last]",
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_a_token_is_masked_and_refused_wherever_it_stands(token):
    for place in PLACES:
        assert mask_secrets(place.replace("{}", token)) == place.replace("{}", "***")
    assert find_credential(f"Deploy with {token}.") == "an API key or token"


def test_other_random_text_is_left():
    text = f"integrity sha512-{RANDOM}{RANDOM}== of chunk-{HEX}.js, order {RANDOM}"
    assert mask_secrets(text) == text
    assert find_credential(text) is None


def test_the_rules_are_loaded_only_for_an_unknown_random_word():
    program = """if True:
        import sys
        from hexacore.parsers.secrets import mask_secrets

        for text in sys.argv[1:]:
            mask_secrets(text)
            print("kingfisher_sdk" in sys.modules)
    """
    everyday = (
        f"commit {HEX[:40]}, sha256:{HEX}, target/debug/deps/shop-{HEX[:16]}, "
        "run 0B0E5C1A-1111-4222-8333-4A4B5C5D6E6F, TestParseHTTP2HeadersOfAnEmptyRequest, test_base64_md5"
    )
    command = [sys.executable, "-c", program, everyday, f"\x1b[31m{ISSUED[3]}", PULUMI]
    assert subprocess.check_output(command, text=True).split() == ["False", "False", "True"]
