"""Keeps the table behind `./dev guards` in step with the sources and the tests."""

import pytest
from guards.table import GUARDS
from support.paths import REPO


@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: guard.name)
def test_a_guard_s_text_and_its_test_are_still_there(guard):
    source = (REPO / guard.file).read_text()
    assert guard.taken_out_of(source) != source
    file, name = guard.test.split("[")[0].split("::")
    assert f"def {name}(" in (REPO / "tests" / "e2e" / file).read_text()
