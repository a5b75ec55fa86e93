"""Where the programs under test, the test services and the optional corpus are."""

import os
from pathlib import Path

REPO = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("LAKEVAC_TEST_BUILD", REPO / "build")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
TOOLS = Path(os.environ.get("LAKEVAC_TEST_TOOLS", CACHE / "lakevac"))
CORPUS = Path(os.environ.get("LAKEVAC_TEST_CORPUS", REPO.parent / "shared" / "corpus"))

LAKEVAC = BUILD / "bin" / "lakevac"
WORKER = BUILD / "bin" / "lakevac-worker"
