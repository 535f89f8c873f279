"""Confine this process, then become the program named on the command line.

    python -I -S launcher.py PARENT_PID MEMORY_BYTES MAY_SPAWN MAY_CHMOD WRITABLE... -- COMMAND...

It is a script of its own because work between `fork` and `exec` is unsafe in a threaded parent.
Numbers and layouts follow the kernel's `landlock.h`, `seccomp.h` and system call tables.
"""

import ctypes
import os
import resource
import struct
import sys

MAX_FILE_BYTES = 256 << 20

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SIGKILL = 9
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _MAKE_AND_REMOVE, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14
_MAKE_DEVICES = 1 << 6 | 1 << 11
_SCOPE_SOCKETS_AND_SIGNALS = 3

_LOAD, _JUMP_EQUAL, _JUMP_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _EPERM, _ENOSYS = 0x7FFF0000, 0x50001, 0x50026
_CLONE3, _CLONE_THREAD = 435, 0x10000

# Landlock does not govern sockets of every family, a file's metadata, or the machine's own state.
# In order: socket; chown; utime; xattr; mount, reboot, clock and host name; io_uring_setup.
_DENIED = {
    "x86_64": (
        *(41, 92, 93, 94, 260, 132, 235, 261, 280),
        *(188, 189, 190, 197, 198, 199, 165, 166, 169, 164, 227, 170, 425),
    ),
    "aarch64": (
        *(198, 54, 55, 88),
        *(5, 6, 7, 14, 15, 16, 40, 39, 142, 170, 112, 161, 425),
    ),
}
_CHMODS = {"x86_64": (90, 91, 268, 452), "aarch64": (52, 53, 452)}
_FORKS = {"x86_64": (57, 58), "aarch64": ()}
_CLONE = {"x86_64": 56, "aarch64": 220}

_libc = ctypes.CDLL(None, use_errno=True)


def landlock_version() -> int:
    """Return the kernel's Landlock ABI version, or 0 where there is none."""
    if sys.platform != "linux":
        return 0
    return max(0, int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)))


def _check(result: int, what: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"cannot confine the child: {what} failed")
    return result


def _deny_writes(writable: list[str], version: int) -> None:
    on_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    handled = on_files | _MAKE_AND_REMOVE | (_REFER if version >= 2 else 0)
    rules = struct.pack("QQQ", handled, 0, _SCOPE_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    size = ctypes.c_size_t(len(rules))
    ruleset = _check(_libc.syscall(_CREATE_RULESET, rules, size, 0), "landlock_create_ruleset")
    for path in [*writable, os.devnull]:
        handle = os.open(path, os.O_PATH)
        allowed = handled & ~_MAKE_DEVICES if os.path.isdir(path) else on_files
        rule = struct.pack("=Qi", allowed, handle)
        _check(_libc.syscall(_ADD_RULE, ruleset, 1, rule, 0), "landlock_add_rule")
        os.close(handle)
    _check(_libc.syscall(_RESTRICT_SELF, ruleset, 0), "landlock_restrict_self")
    os.close(ruleset)


def _deny_calls(machine: str, may_spawn: bool, may_chmod: bool) -> None:
    answers = dict.fromkeys(_DENIED[machine], _EPERM)
    if not may_chmod:
        answers |= dict.fromkeys(_CHMODS[machine], _EPERM)
    if not may_spawn:
        # A filter cannot read clone3's flags. ENOSYS makes the C library fall back on clone.
        answers |= dict.fromkeys(_FORKS[machine], _EPERM) | {_CLONE3: _ENOSYS}
    program = [(_LOAD, 0, 0, 0)]
    for number, answer in answers.items():
        program += [(_JUMP_EQUAL, 0, 1, number), (_RETURN, 0, 0, answer)]
    if not may_spawn:
        program += [(_JUMP_EQUAL, 0, 3, _CLONE[machine]), (_LOAD, 0, 0, 16)]
        program += [(_JUMP_SET, 1, 0, _CLONE_THREAD), (_RETURN, 0, 0, _EPERM)]
    program.append((_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    _libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(2), header, 0, 0)


def _limit(which: int, most: int) -> None:
    hard = resource.getrlimit(which)[1]
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(which, (most, most))


def confine(parent: int, terms: list[str]) -> None:
    """Apply every limit that this system offers. `terms` run from `MEMORY_BYTES` to `WRITABLE`."""
    memory, may_spawn, may_chmod = map(int, terms[:3])
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
    if sys.platform == "linux":
        zero = ctypes.c_ulong(0)
        _libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(_SIGKILL), zero, zero, zero)
        if os.getppid() != parent:
            sys.exit()
        if memory:
            _limit(resource.RLIMIT_AS, memory)
        _libc.prctl(_PR_SET_NO_NEW_PRIVS, ctypes.c_ulong(1), zero, zero, zero)
        if version := landlock_version():
            _deny_writes(terms[3:], version)
        if (machine := os.uname().machine) in _DENIED:
            _deny_calls(machine, bool(may_spawn), bool(may_chmod))


def main(arguments: list[str]) -> None:
    """Confine this process, and start the program."""
    split = arguments.index("--")
    confine(int(arguments[0]), arguments[1:split])
    os.execvp(arguments[split + 1], arguments[split + 1 :])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"{sys.argv[sys.argv.index('--') + 1]}: {error.strerror}")
