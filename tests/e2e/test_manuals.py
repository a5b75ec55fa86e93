"""The manual pages and shell completions that the build makes from the command tables."""

import re
import subprocess

import pytest
from support.cli import lakevac
from support.paths import BUILD

SHARE = BUILD / "share"


def complete(*words):
    script = (
        'source "$1"; COMP_WORDS=(lakevac "${@:2}"); COMP_CWORD=$(($# - 1)); _lakevac; echo "${COMPREPLY[@]}"'
    )
    return subprocess.check_output(
        ["bash", "-c", script, "bash", SHARE / "lakevac.bash", *words], text=True
    ).split()


def test_the_manual_has_every_command_and_its_options():
    manual = (SHARE / "lakevac.1").read_text().replace("\\&", "").replace("\\-", "-")
    commands = re.findall(r"^  ([a-z-]+(?: [a-z]+)?)  ", lakevac("--help").stdout, re.MULTILINE)
    assert "vacuum" in commands
    for command in commands:
        section = manual.split(f'.SS "lakevac {command} ')[1].split(".SS")[0]
        options = set(re.findall(r"^  (--[a-z-]+)", lakevac(*command.split(), "--help").stdout, re.MULTILINE))
        assert set(re.findall(r"\\fB(--[a-z-]+)", section)) == options - {"--json", "--log-format", "--help"}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["vac"], ["vacuum"]),
        (["vacuum", "table", "--no-re"], ["--no-retention-check", "--no-record"]),
        (["vacuum", "ta"], []),
    ],
)
def test_bash_completes_commands_and_options_and_leaves_paths_to_the_shell(words, expected):
    assert complete(*words) == expected
