"""Runs a command, and measures it together with every process that it starts."""

import contextlib
import ctypes
import os
import re
import select
import signal
import subprocess
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def peak_kib(pid):
    """The sum of the high-water marks of the process and its descendants."""
    try:
        own = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        lists = [task.read_text() for task in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    return (int(own[1]) if own else 0) + sum(peak_kib(child) for text in lists for child in text.split())


def watch(pid, start, limit_s):
    """Returns whether the process ended in time, and its peak memory. Looks less often as time passes."""
    peak, ended = 0, os.pidfd_open(pid)
    try:
        while (elapsed := time.monotonic() - start) < limit_s:
            if select.select([ended], [], [], min(0.004 + elapsed / 50, 0.5))[0]:
                return True, peak
            peak = max(peak, peak_kib(pid))
        return False, peak
    finally:
        os.close(ended)


def own_cpu_s(pid):
    """Of the process alone, which must not have been waited for. Of lakevac, that is the coordinator's."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def end_group(leader):
    """Returns the leader's exit status, and the CPU time of the whole group."""
    status, cpu_s = None, 0
    os.killpg(leader, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, raw_status, usage = os.wait4(-leader, 0)
            cpu_s += usage.ru_utime + usage.ru_stime
            if pid == leader:
                status = os.waitstatus_to_exitcode(raw_status)
    return status, cpu_s


def measure(command, limit_s, **options):
    # PySpark does not wait for its JVM, whose CPU time would be lost unless this process inherited it.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    load, start = os.getloadavg()[0], time.monotonic()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0, **options)
    try:
        finished, peak = watch(process.pid, start, limit_s)
        wall_s, first_cpu_s = time.monotonic() - start, own_cpu_s(process.pid)
    finally:
        process.returncode, cpu_s = end_group(process.pid)
    return {
        "exit": process.returncode if finished else None,
        "wall_s": round(wall_s, 3),
        "cpu_s": round(cpu_s, 3),
        "first_process_cpu_s": first_cpu_s,
        "peak_mib": round(peak / 1024, 1),
        "load": round((load + os.getloadavg()[0]) / 2, 1),
    }
