"""Every Linux-only call: Landlock or another user for files, and seccomp for the rest."""

import contextlib
import ctypes
import errno
import os
import platform
import signal
import struct
from collections.abc import Iterable
from pathlib import Path

# System calls that touch only the caller or what Landlock guards. The numbers are for x86-64
# and for 64-bit Arm; None where there is no such call. Everything else fails with EPERM.
# fmt: off
_ALLOWED = {
    "read": (0, 63), "write": (1, 64), "readv": (19, 65), "writev": (20, 66), "pread64": (17, 67),
    "pwrite64": (18, 68), "lseek": (8, 62), "close": (3, 57), "stat": (4, None), "fstat": (5, 80),
    "lstat": (6, None), "newfstatat": (262, 79), "statx": (332, 291), "access": (21, None),
    "faccessat": (269, 48), "faccessat2": (439, 439), "readlink": (89, None),
    "readlinkat": (267, 78), "getdents64": (217, 61), "getcwd": (79, 17), "chdir": (80, 49),
    "fchdir": (81, 50), "mkdir": (83, None), "mkdirat": (258, 34), "rmdir": (84, None),
    "unlink": (87, None), "unlinkat": (263, 35), "rename": (82, None), "renameat": (264, 38),
    "renameat2": (316, 276), "ftruncate": (77, 46), "fsync": (74, 82), "fdatasync": (75, 83),
    "dup": (32, 23), "dup2": (33, None), "dup3": (292, 24), "pipe": (22, None), "pipe2": (293, 59),
    "poll": (7, None), "ppoll": (271, 73), "select": (23, None), "pselect6": (270, 72),
    "mmap": (9, 222), "mprotect": (10, 226), "munmap": (11, 215), "mremap": (25, 216),
    "brk": (12, 214), "madvise": (28, 233), "mbind": (237, 235), "futex": (202, 98),
    "sched_yield": (24, 124), "sched_getaffinity": (204, 123), "set_robust_list": (273, 99),
    "rseq": (334, 293), "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139), "sigaltstack": (131, 132), "restart_syscall": (219, 128),
    "setitimer": (38, 103), "alarm": (37, None), "nanosleep": (35, 101),
    "clock_nanosleep": (230, 115), "clock_gettime": (228, 113), "clock_getres": (229, 114),
    "gettimeofday": (96, 169), "times": (100, 153), "getrusage": (98, 165), "sysinfo": (99, 179),
    "uname": (63, 160), "getrandom": (318, 278), "getpid": (39, 172), "gettid": (186, 178),
    "getppid": (110, 173), "getuid": (102, 174), "geteuid": (107, 175), "getgid": (104, 176),
    "getegid": (108, 177), "exit": (60, 93), "exit_group": (231, 94), "msync": (26, 227),
    "sendfile": (40, 71), "copy_file_range": (326, 285), "preadv": (295, 69), "pwritev": (296, 70),
    "fadvise64": (221, 223), "umask": (95, 166), "statfs": (137, 43), "fstatfs": (138, 44),
    "getcpu": (309, 168), "getgroups": (115, 158), "pause": (34, None),
    "epoll_create1": (291, 20), "epoll_ctl": (233, 21), "epoll_wait": (232, None),
    "epoll_pwait": (281, 22), "sendto": (44, 206), "recvfrom": (45, 207), "getsockname": (51, 204),
}
# Landlock does not guard these, so they do nothing and report success. Copying a file and opening
# a database need that, and a process that is alone in its folder loses nothing by it.
_IGNORED = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "fchown": (93, 55), "utimensat": (280, 88), "flock": (73, 32),
}
_UNSUPPORTED = {
    "listxattr": (194, 11), "llistxattr": (195, 12), "flistxattr": (196, 13),
    "fallocate": (285, 47),
}
_CHECKED = {
    "open": (2, None), "openat": (257, 56), "clone": (56, 220), "clone3": (435, 435),
    "kill": (62, 129), "tgkill": (234, 131), "prlimit64": (302, 261), "fcntl": (72, 25),
    "ioctl": (16, 29), "socketpair": (53, 199),
}
# fmt: on
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column, AUDIT_ARCH

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR, _REFER, _TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 13, 1 << 14
_REMOVE_AND_MAKE = 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8  # folders and regular files only

_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_ALLOW, _FAIL_WITH, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_STREAM = 1
_CLONE_THREAD = 0x10000
_HARMLESS_FCNTL = (0, 1, 2, 3, 4, 5, 36, 1030)  # duplicate, flags, ask for locks; not F_SETOWN
_LOCKING_FCNTL = (6, 7, 37, 38)
_FROM_OUTSIDE = (1, 9, 15)  # SIGHUP, SIGKILL and SIGTERM, which must mean a fault of the machine
_KILLING_LIMITS = (0, 15)  # RLIMIT_CPU and RLIMIT_RTTIME, which end in SIGKILL
_HARMLESS_IOCTL = (0x5401, 0x5421, 0x5450, 0x5451)  # TCGETS, FIONBIO, FIONCLEX, FIOCLEX
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38

_OWN_MAP = Path("/proc/self/maps")  # which scikit-learn reads, to count its threads
_PASSING_USERS = range(61184, 65520)  # set aside for users that last as long as one process

Instruction = tuple[int, int, int, int]


def die_with_parent() -> None:
    _call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def limit_resources(memory: int) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Not RLIMIT_AS, which also counts libraries' code, and addresses that are only reserved.
    cap_at(resource.RLIMIT_DATA, memory)


def cap_at(kind: int, most: int) -> None:
    """Or lower, where `ulimit` has already said so. This works on macOS too."""
    import resource

    hard = resource.getrlimit(kind)[1]
    cap = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (cap, cap))


def current_core() -> int:
    return _call("sched_getcpu")


def is_asleep(pid: int) -> bool:
    """Whether every thread sleeps by its own wish: none is ready to run, or stopped, or on disk."""
    try:
        return all(map(_sleeps, Path(f"/proc/{pid}/task").iterdir()))
    except OSError:
        return False


def thread_is_asleep(thread: int) -> bool:
    return _sleeps(Path(f"/proc/self/task/{thread}"))


def _sleeps(task: Path) -> bool:
    return (task / "stat").read_bytes().rpartition(b") ")[2][:1] in b"SZ"


def unlinked_bytes(pid: int) -> int:
    """The size of the files that a process has deleted but holds open, which no listing shows."""
    size = 0
    with contextlib.suppress(OSError):
        for descriptor in list(Path(f"/proc/{pid}/fd").iterdir()):
            with contextlib.suppress(OSError):
                status = descriptor.stat()
                size += 0 if status.st_nlink else status.st_size
    return size


def confine(readable: Iterable[Path], listable: Iterable[Path], scratch: Path, size: int) -> None:
    """Confine this process for good, or raise OSError. No file can grow past `size` bytes."""
    import resource

    if platform.machine() not in _MACHINES or struct.calcsize("P") != 8:
        raise OSError(f"{platform.machine()} is neither x86-64 nor 64-bit Arm")
    if len(list(Path("/proc/self/task").iterdir())) > 1:
        raise OSError("a thread was started before confinement, and would escape it")
    cap_at(resource.RLIMIT_FSIZE, size)
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if needs_own_user():
        _become_own_user(scratch)
    else:
        _restrict_files(readable, listable, scratch)
    _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
    _restrict_calls()


def needs_own_user() -> bool:
    """Without Landlock, root can still leave files to the guard of their owners and modes."""
    try:
        _call("syscall", _CREATE_RULESET, 0, 0, 1)
    except OSError:
        return os.geteuid() == 0
    return False


def _become_own_user(scratch: Path) -> None:
    import pwd

    taken = {entry.pw_uid for entry in pwd.getpwall()}
    free = [number for number in _PASSING_USERS if number not in taken]
    user = free[os.getpid() % len(free)]
    for path in (scratch, *scratch.rglob("*")):
        os.chown(path, user, user)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    die_with_parent()  # a change of user cancels it


def _call(function: str, *arguments: int | bytes) -> int:
    values = [a if isinstance(a, bytes) else ctypes.c_long(a) for a in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*values)
    if result < 0:
        code = ctypes.get_errno()
        name = "Landlock" if function == "syscall" else function
        raise OSError(code, f"{name}: {os.strerror(code)}")
    return result


def _restrict_files(readable: Iterable[Path], listable: Iterable[Path], scratch: Path) -> None:
    version = _call("syscall", _CREATE_RULESET, 0, 0, 1)
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    ruleset = _call("syscall", _CREATE_RULESET, struct.pack("Q", handled), 8, 0)

    def allow(path: Path, rights: int) -> None:
        try:
            descriptor = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            return
        _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & handled, descriptor), 0)
        os.close(descriptor)

    for path in readable:
        allow(path, _READ_FILE | _READ_DIR if os.path.isdir(path) else _READ_FILE)  # noqa: PTH112
    for path in listable:
        allow(path, _READ_DIR)
    os.open(_OWN_MAP, os.O_PATH)  # held open, or /proc would make it anew, without the rule
    allow(_OWN_MAP, _READ_FILE)
    allow(Path(os.devnull), _READ_FILE | _WRITE_FILE | _TRUNCATE)
    allow(scratch, _READ_FILE | _READ_DIR | _WRITE_FILE | _TRUNCATE | _REFER | _REMOVE_AND_MAKE)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _returning(verdict: int) -> list[Instruction]:
    return [(_RETURN, 0, 0, verdict)]


def _if_equal(value: int, then: list[Instruction]) -> list[Instruction]:
    return [(_JUMP_IF_EQUAL, 0, len(then), value), *then]


def _allow_if(argument: int, values: Iterable[int], mask: int = 0xFFFFFFFF) -> list[Instruction]:
    tests = [step for value in values for step in _if_equal(value, _returning(_ALLOW))]
    load = [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask)]
    return load + tests + _returning(_FAIL_WITH | errno.EPERM)


def _fail_if(argument: int, values: Iterable[int], code: int = errno.EPERM) -> list[Instruction]:
    """With the code 0, the call does nothing and reports success."""
    tests = [step for value in values for step in _if_equal(value, _returning(_FAIL_WITH | code))]
    return [(_LOAD, 0, 0, 16 + 8 * argument), *tests]


def call_filter(machine: str, pid: int) -> list[Instruction]:
    """The seccomp program, in classic BPF."""
    column, architecture = _MACHINES[machine]
    # Landlock before its third version lets O_RDONLY | O_TRUNC empty a readable file.
    modes = (0, 1, 2, os.O_TRUNC | 1, os.O_TRUNC | 2)
    verdicts = {name: _returning(_ALLOW) for name in _ALLOWED} | {
        "open": _allow_if(1, modes, os.O_TRUNC | 3),
        "openat": _allow_if(2, modes, os.O_TRUNC | 3),
        "clone": _allow_if(0, [_CLONE_THREAD], _CLONE_THREAD),
        "clone3": _returning(_FAIL_WITH | errno.ENOSYS),  # its flags are unseen; libc falls back
        "kill": _fail_if(1, _FROM_OUTSIDE) + _allow_if(0, [pid]),
        "tgkill": _fail_if(2, _FROM_OUTSIDE) + _allow_if(0, [pid]),
        "prlimit64": _fail_if(1, _KILLING_LIMITS) + _allow_if(0, [0]),
        "fcntl": _fail_if(1, _LOCKING_FCNTL, 0) + _allow_if(1, _HARMLESS_FCNTL),
        # For asyncio. Two joined stream sockets can reach nothing but each other.
        "socketpair": _allow_if(1, [_STREAM], 0xF),
        "ioctl": _allow_if(1, _HARMLESS_IOCTL),
    }
    verdicts |= {name: _returning(_FAIL_WITH) for name in _IGNORED}
    verdicts |= {name: _returning(_FAIL_WITH | errno.EOPNOTSUPP) for name in _UNSUPPORTED}
    program = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 1, 0, architecture), *_returning(_KILL)]
    program.append((_LOAD, 0, 0, 0))
    for name, numbers in (_ALLOWED | _CHECKED | _IGNORED | _UNSUPPORTED).items():
        if (number := numbers[column]) is not None:
            program += _if_equal(number, verdicts[name])
    return program + _returning(_FAIL_WITH | errno.EPERM)


def _restrict_calls() -> None:
    program = call_filter(platform.machine(), os.getpid())
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    _call("prctl", _PR_SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)))
