"""Cargo projects for the tests of the Rust stack."""

import subprocess

from tests.support.toolchains import require_program


def manifest(name="shop", edition=2021, dependencies=""):
    package = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "{edition}"\n'
    return f"{package}[dependencies]\n{dependencies}\n"


def qa(scratch, *checks, **arguments):
    require_program("cargo")
    return scratch.call("run_quality_assurance", checks=checks, **arguments)["results"]


def assert_formatted(scratch):
    result = subprocess.run(["cargo", "fmt", "--check"], cwd=scratch.root, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout == "", result.stdout + result.stderr


def assert_green(scratch, *checks):
    for check in qa(scratch, *checks):
        assert check["status"] == "passed", check
        assert check["failures"] == [], check
    assert_formatted(scratch)
