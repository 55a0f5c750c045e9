"""Which values the masker knows, and what it leaves alone. Every secret here is made up."""

import base64
import json
import os
import pkgutil
from importlib import import_module
from typing import Literal, get_args, get_origin
from urllib.parse import quote

import pytest

import hexacore.models
from hexacore.models.base import Model, Result
from hexacore.models.checks import Check, Failure
from hexacore.workspace.masking import is_identifier_field, masked, masked_log, masker
from tests.memory.test_secrets import ISSUED, SECRETS
from tests.support.workspace import REPOSITORY

VALUE = "Vq7Lm2Xc9Rt4Bn8K"


def mask(scratch, text):
    return masker(scratch.context().workspace)(text)


@pytest.mark.parametrize(
    "name",
    [
        *(".env", ".env.local", ".envrc", "prod.env", "PROD.ENV", "prod.env.bak", ".flaskenv", ".dev.vars"),
        *("services/api/.env", "ignored/deep/.env.production", "build/ci.env", ".envs/.production/.django"),
        ".env.example",  # People do paste real ones.
    ],
)
def test_every_env_file_of_the_project_is_known(scratch, name):
    scratch.write({name: f"MAIL_KEY={VALUE}\n", ".gitignore": "ignored/\n"}).git("init", "-q")
    assert mask(scratch, f"got {VALUE}.") == "got [env:MAIL_KEY]."


@pytest.mark.parametrize(
    "name", ["node_modules/a/.env", "vendor/a/.env", "python/lib/.env", "src/vite.env.ts", "notes.txt"]
)
def test_dependencies_and_other_files_are_not(scratch, name):
    scratch.write({name: f"MAIL_KEY={VALUE}\n", "python/pyvenv.cfg": "", "composer.json": "{}"})
    assert mask(scratch, VALUE) == VALUE


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (f"\ufeffMAIL={VALUE}\r\nOTHER=1\r\n".encode(), VALUE),
        (f"OTHER=1\rMAIL={VALUE}\r".encode(), VALUE),
        (f"MAIL={VALUE}\r\n".encode("utf-16"), VALUE),
        ("MAIL=contraseña-77\n".encode("cp1252"), "contraseña-77"),
        (f"  export MAIL = '{VALUE}'  # the relay\n".encode(), VALUE),
        (b'MAIL="two words 77#x"\n', "two words 77#x"),
        (f'MAIL="first-line-1\r\n{VALUE}\r\n"\r\n'.encode(), VALUE),
        (f'MAIL="first-line-1\\n{VALUE}"\n'.encode(), VALUE),
        (f"MAIL={VALUE}\nMAIL=the-later-one-2\n".encode(), VALUE),
        (f"use flake\nif true; then\n  export MAIL={VALUE}\nfi\n".encode(), VALUE),
        (f"MAIL=smtp://ana:{VALUE}%21@relay.internal\n".encode(), f"{VALUE}!"),
        (f"MAIL=https://relay.internal/?api_key={VALUE}&v=2\n".encode(), VALUE),
        (f'MAIL=\'{{"client_secret": "{VALUE}"}}\'\n'.encode(), VALUE),
        (f"# MAIL_KEY={VALUE}\n".encode(), VALUE),
        (f"MAIL_KEY: {VALUE}\n".encode(), VALUE),
        (f"MAIL_KEY={VALUE}#as-node-reads-it\n".encode(), VALUE),
        (f"MAIL_KEY=`{VALUE}`\n".encode(), VALUE),
        (f'OTHER="never closed\nMAIL_KEY="{VALUE}"\n'.encode(), VALUE),
        (f"export MAIL=1 MAIL_KEY={VALUE}; echo done\n".encode(), VALUE),
    ],
    ids=range(19),
)
def test_env_files_are_read_as_people_save_them(scratch, content, value):
    scratch.write({".env": content})
    assert mask(scratch, f"<{value}>") in ("<[env:MAIL]>", "<[env:MAIL_KEY]>")


def test_a_value_is_known_however_it_is_printed(scratch):
    value = "p&ss/wörd '77\"x"
    scratch.write({".env": f"MAIL={value}\n"})
    spellings = [json.dumps(value), repr(value), repr(value.encode()), ascii(value), quote(value, safe="")]
    for spelling in [*spellings, base64.b64encode(value.encode()).decode()]:
        assert mask(scratch, spelling).lstrip("b").strip("'\"") == "[env:MAIL]"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, VALUE) for name in ("SMTP_PASSWORD", "PGPASSWORD", "MYSQL_PWD", "GH_TOKEN_2", "apiKey")),
        *((name, VALUE) for name in ("AWS_ACCESS_KEY_ID", "SECRET_KEY_BASE", "HEXACORE_ENGINE_AUTH")),
        ("DB_PASSWORD", "swordfish"),
        ("DATABASE_URL", f"postgres://app:{VALUE}@db/shop"),
        ("GIT_CONFIG_VALUE_0", f"Authorization: Bearer {VALUE}"),
        ("ConnectionStrings__Main", f"Server=db;User Id=sa;Password={VALUE};"),
    ],
    ids=range(12),
)
def test_inherited_secrets_are_known(scratch, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    secret = VALUE if VALUE in value else value
    assert mask(scratch, f"got {secret}.").upper() == f"got [env:{name}].".upper()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("PWD", "/home/ana/x1y2z3a4b5"), ("OLDPWD", "/home/ana"), ("GIT_AUTHOR_NAME", "Ana-77 Ruiz")),
        *(("SSH_AUTH_SOCK", "/run/user/1000/keyring/ssh"), ("TOKENIZERS_PARALLELISM", "false")),
        *(("MAX_OUTPUT_TOKENS", "25000"), ("GIT_CONFIG_KEY_0", "safe.directory"), ("BUILD_TAG", VALUE)),
        *(("HEXACORE_STEP_TOKEN", "a1b2c3d4e5f6"), ("PASSWORD_STORE_DIR", "/home/ana/.store")),
    ],
)
def test_other_inherited_variables_are_not(scratch, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert mask(scratch, f"got {value} there") == f"got {value} there"


def test_harmless_settings_and_placeholders_garble_nothing(scratch):
    settings = {
        "DEBUG": "true",
        "PORT": "3000",
        "NODE_ENV": "development",
        "NAME": "My Shop",
        "TTL": "30s",
        "TZ": "Europe/Madrid",
        "REGION": "us-east-1",
        "VERSION": "1.12.0",
        "LEVEL": "NOTICE",
        "URL": "http://localhost:3000/api/v1",
        "DB": "sqlite:///db.sqlite3",
        "MEDIA": "./var/media",
        "SETTINGS": "orders.settings",
        "MAIN": "orders/settings.py",
        "TOKEN_TTL": "3600",
        "POSTGRES_PASSWORD": "orders",
        "SECRET": "changeme",
        "API_KEY": "your-key-here",
        "AUTH_DRIVER": "session",
        "SORT_KEY": "name",
        "PASSWORD_RESET_SECONDS": "86400",
    }
    examples = {"STRIPE_KEY": "<stripe key>", "MAIL_PASSWORD": "replace-this", "HOST": "api.example.com"}
    examples |= {"DB_PASSWORD": "password123", "JWT_SECRET": "dev-secret-1"}
    for name, variables in {".env": settings, ".env.example": examples}.items():
        scratch.write({name: "".join(f"{key}={value}\n" for key, value in variables.items())})
    scratch.write({"orders/settings.py": ""})
    text = " | ".join([*settings.values(), *examples.values()])
    assert mask(scratch, text) == text


def test_a_long_phrase_is_hidden_whatever_its_variables_name(scratch):
    scratch.write({".env": "PARTNER=orchid-lantern-velvet\n"})
    assert mask(scratch, "got orchid-lantern-velvet") == "got [env:PARTNER]"


def test_a_random_fragment_of_a_value_is_hidden_and_a_readable_one_is_not(scratch):
    scratch.write({".env": f"MAIL=https://notifications.example.invalid/{VALUE}\n"})
    assert mask(scratch, f"- {VALUE[:-1]}!\n+ {VALUE[5:]}") == "- ***!\n+ ***"
    assert mask(scratch, "No notifications.example.invalid") == "No notifications.example.invalid"


def test_files_are_followed_as_they_come_and_change(scratch):
    scratch.write({"api/main.py": ""})
    assert mask(scratch, VALUE) == VALUE
    scratch.write({"api/.env": f"ONE={VALUE}\n"})
    assert mask(scratch, VALUE) == "[env:ONE]"
    scratch.write({"api/.env": f"TWO={VALUE}\n"})
    assert mask(scratch, VALUE) == "[env:TWO]"


def test_a_declared_file_is_known_even_while_the_settings_are_broken(scratch):
    scratch.write({"pyproject.toml": "", "ci.vars": f"PARTNER={VALUE}\n"})
    for rest in ("", "stacks: [\n"):
        scratch.write({".hexagen/stacks.yaml": f"projects:\n  .: {{envFile: ci.vars}}\n{rest}"})
        assert mask(scratch, VALUE) == "[env:PARTNER]"


@pytest.mark.parametrize(("is_committed", "shown"), [(False, "[env:MAIL]"), (True, VALUE)])
def test_a_link_out_of_the_workspace_is_followed_only_if_no_clone_brings_it(scratch, is_committed, shown):
    (scratch.root.parent / "shared.env").write_text(f"MAIL={VALUE}\n")
    (scratch.root / ".env").symlink_to("../shared.env")
    scratch.write({".gitignore": ".env\n"}).git("init", "-q")
    if is_committed:
        scratch.git("add", "-f", ".env")
    assert mask(scratch, VALUE) == shown


def test_a_pipe_or_a_binary_file_with_an_env_files_name_does_no_harm(scratch):
    os.mkfifo(scratch.root / ".env")
    scratch.write({"a.env": bytes(range(256)) * 5_000, "b.env": f"MAIL={VALUE}\n"})
    assert mask(scratch, VALUE) == "[env:MAIL]"


def test_masking_twice_changes_nothing(scratch):
    scratch.write({".env": f"DB_PASSWORD={VALUE}\nAPI_TOKEN=DB_PASSWORD\n"})
    for template, secret in SECRETS:
        for value in (secret, VALUE):
            once = mask(scratch, template.format(value))
            assert VALUE not in once
            assert mask(scratch, once) == once


def test_ids_paths_keys_and_fixed_words_are_left_in_data(scratch):
    scratch.write({".env": "A_TOKEN=failed\nB_TOKEN=0123456789ab\nC_TOKEN=api/ünï-77.py\n"})
    failure = Failure(file="api/ünï-77.py", line=1, test_name="t[0123456789ab]", error_message="It failed")
    check = Check(stack="python", check="test", status="failed", failures=[failure], outcomes={"t": "failed"})
    data = masked(scratch.context().workspace, {"runId": "0123456789ab", "failed": [check]})
    expected = failure.model_copy(
        update={"test_name": "t[[env:B_TOKEN]]", "error_message": "It [env:A_TOKEN]"}
    )
    assert data == {"runId": "0123456789ab", "failed": [check.model_copy(update={"failures": [expected]})]}
    assert failure.error_message == "It failed"


def test_every_field_of_fixed_words_in_a_result_is_an_identifier():
    for module in pkgutil.iter_modules(hexacore.models.__path__):
        import_module(f"hexacore.models.{module.name}")
    fixed = set()

    def visit(annotation, field):
        if get_origin(annotation) is Literal:
            fixed.update(field for word in get_args(annotation) if isinstance(word, str))
        elif isinstance(annotation, type) and issubclass(annotation, Model):
            for name, info in annotation.model_fields.items():
                visit(info.annotation, name)
        else:
            for argument in get_args(annotation):
                visit(argument, field)

    results = [Result]
    for result in results:
        results += result.__subclasses__()
        visit(result, "")
    assert "verdict" in fixed
    assert [field for field in fixed if not is_identifier_field(field)] == []


def test_the_bundled_rules_hold_nothing_that_is_masked(scratch):
    texts = [path.read_text(encoding="utf-8") for path in REPOSITORY.glob("hexacore/rules/**/*.md")]
    assert texts
    assert [mask(scratch, text) for text in texts] == texts


def test_a_log_hides_an_env_file_that_its_command_wrote_or_removed(scratch):
    scratch.write({"old.env": f"OLD={VALUE}\n"})
    with masked_log(scratch.context().workspace, scratch.root / "log") as output:
        (scratch.root / "old.env").unlink()
        scratch.write({"new.env": f"NEW={VALUE[::-1]}\n"})
        output.write_text(f"{VALUE} {VALUE[::-1]}")
    assert scratch.read("log") == "[env:OLD] [env:NEW]"


@pytest.mark.slow
def test_a_flood_hides_known_values_throughout_and_shapes_at_its_ends(scratch):
    scratch.write({".env": f"MAIL={VALUE}\n"})
    filler = "." * 999 + "\n"
    with masked_log(scratch.context().workspace, scratch.root / "log") as output:
        output.write_text(f"{ISSUED[0]}\n{filler * 4_000}{VALUE}\n{filler * 4_000}{ISSUED[0]}")
    assert scratch.read("log").replace(filler, "") == "***\n[env:MAIL]\n***"
