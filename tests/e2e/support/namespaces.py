"""Network namespaces, which need root."""

import contextlib
import os
import shutil
import subprocess
import uuid

import pytest


def ip(*words):
    """Skips the test where this kernel or container lacks what is asked for."""
    result = subprocess.run(["ip", *words], capture_output=True, text=True)
    if result.returncode:
        pytest.skip(f"ip {' '.join(words)}: {result.stderr.strip()}")


@contextlib.contextmanager
def namespace():
    """Gives the name of a new one, whose only device is loopback."""
    if os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    name = f"lakevac-{uuid.uuid4().hex[:8]}"
    ip("netns", "add", name)
    try:
        ip("-n", name, "link", "set", "lo", "up")
        yield name
    finally:
        subprocess.run(["ip", "netns", "delete", name], check=True)


def within(name):
    """The words that run a command in it. `ip netns exec` would hide the cgroups that Slurm looks for."""
    return ("nsenter", f"--net=/run/netns/{name}")
