"""Run a command as on a system whose Landlock calls fail, and whose Python any user can reach.

    python without_landlock.py COMMAND...

It needs root. The folders are opened only in a mount namespace of this process's own.
"""

import ctypes
import errno
import os
import struct
import subprocess
import sys
from pathlib import Path

from tournament.provenance.locations import PRODUCT

libc = ctypes.CDLL(None, use_errno=True)
NEW_MOUNT_NAMESPACE = 0x20000
LANDLOCK_CREATE_RULESET = 444


def open_locked_homes(spare):
    paths = [Path(sys.base_prefix).resolve(), Path(sys.prefix).resolve(), PRODUCT]
    locked = {f for path in paths for f in (path, *path.parents) if not f.stat().st_mode & 1}
    if locked and libc.unshare(NEW_MOUNT_NAMESPACE):
        sys.exit(77)
    if locked:
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    for number, folder in enumerate(sorted(locked)):
        upper, work = Path(spare, f"upper{number}"), Path(spare, f"work{number}")
        upper.mkdir(0o755, exist_ok=True)
        work.mkdir(exist_ok=True)
        options = f"lowerdir={folder},upperdir={upper},workdir={work}"
        if subprocess.run(["mount", "-t", "overlay", "overlay", "-o", options, folder]).returncode:
            sys.exit(77)


def fail_landlock():
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, LANDLOCK_CREATE_RULESET)]
    steps += [(0x06, 0, 0, 0x50000 | errno.ENOSYS), (0x06, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    assert libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


if __name__ == "__main__":
    if spare := os.environ.get("OPEN_HOMES_IN"):
        open_locked_homes(spare)
    fail_landlock()
    os.execvp(sys.argv[1], sys.argv[1:])
