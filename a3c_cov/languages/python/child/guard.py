"""Notice and stop what a target must not do.

The kernel denies most of this too, but quietly, and written tests run with no sandbox. So every
attempt is recorded as a fault, even if the target swallows the exception that stops it.
"""

from __future__ import annotations

import contextlib
import io
import os
import shutil
import signal
import sys
import termios
import time
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any, Callable, NoReturn

from . import codes

#: Characters that one test may print.
MAX_OUTPUT = 1 << 20
#: Seconds that one test may ask to sleep. No time really passes.
MAX_SLEEP = 0.5
MAX_IMPORT_SLEEP = 5.0

#: The cause of a run that is harmless, but would not do as a test on another machine.
UNPORTABLE = "reads other files"
IMPORTER = "<frozen importlib"

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# Audit events that change files, with the places of their paths and of the matching `dir_fd`s.
_CHANGES: dict[str, tuple[tuple[int, int | None], ...]] = {
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.mkdir": ((0, 2),),
    "os.rename": ((0, 2), (1, 3)),
    "os.link": ((0, 2), (1, 3)),
    "os.symlink": ((0, None), (1, 2)),
    "os.truncate": ((0, None),),
    "shutil.rmtree": ((0, None),),
    "sqlite3.connect": ((0, None),),
    "dbm.open": ((0, None),),
}
_FORBIDDEN = {
    event: action
    for action, events in {
        "start a process": "subprocess.Popen os.system os.exec os.fork os.forkpty os.posix_spawn "
        "os.spawn os.startfile pty.spawn webbrowser.open _posixsubprocess.fork_exec",
        "signal a process": "os.kill os.killpg signal.pthread_kill",
        "use the network": "socket.connect socket.bind socket.sendto socket.getaddrinfo "
        "socket.gethostbyname socket.gethostbyaddr socket.getnameinfo socket.sethostname",
        "change a file's metadata": "os.chmod os.chown os.chflags os.utime os.setxattr "
        "os.removexattr",
        "change the process's limits": "resource.setrlimit resource.prlimit",
        "trace the interpreter": "sys.settrace sys.setprofile sys.addaudithook",
        "start a debugger": "builtins.breakpoint pdb.Pdb",
        "write to the system log": "syslog.syslog",
    }.items()
    for event in events.split()
}
# Functions that raise no audit event.
_UNAUDITED = {
    "os": "mkfifo mknod umask nice setpriority chroot setsid setpgid setuid seteuid setgid setegid "
    "setreuid setregid setresuid setresgid setgroups closerange fchdir",
    "signal": "alarm setitimer raise_signal pause pthread_sigmask",
    "time": "clock_settime clock_settime_ns",
    "sys": "setrecursionlimit",
    "_posixsubprocess": "fork_exec",
}
_ON_DESCRIPTORS = ("close", "read", "write", "dup2", "lseek", "set_blocking")


def is_importing(frame: FrameType | None = None) -> bool:
    """A function's first call may import a large library, which must not be left half done."""
    stack = traceback.walk_stack(frame or sys._getframe())
    return any(each.f_code.co_filename.startswith(IMPORTER) for each, _ in stack)


class Stop(BaseException):
    """Ends a run that has a fault. `except Exception` lets it through."""


class _Output(io.TextIOBase):
    """Standard output and error."""

    encoding = "utf-8"

    def __init__(self, guard: Guard, kept: list[str] | None) -> None:
        self._guard = guard
        self._kept = kept
        self.buffer = io.BytesIO()

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        guard = self._guard
        if guard.active:
            guard.dirty = True
            guard.printed_size += len(text)
            if guard.printed_size > MAX_OUTPUT:
                guard.stop(codes.BLOCKED, f"floods its output with over {MAX_OUTPUT >> 20} MB")
            if self._kept is not None:
                self._kept.append(text)
        return len(text)

    def close(self) -> None:
        self._guard.forbid("close its standard output")

    def fileno(self) -> int:
        return 1


class _Input(io.TextIOBase):
    """Standard input, which a test has none of."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self.buffer = self

    def read(self, size: int | None = -1) -> str:
        self._guard.forbid("read standard input")
        return ""

    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        return self.read()


class Guard:
    """Watches the target while `active`. It may change nothing but its working folder."""

    def __init__(self) -> None:
        self.active = False
        #: The first fault of the run: its status, what happened, and a form of that for grouping.
        self.fault: tuple[int, str, str] | None = None
        #: The files whose code was running then.
        self.fault_files: set[str] = set()
        #: `reset` has something to undo.
        self.dirty = False
        self.used_files = False
        self._readable: tuple[str, ...] = ()
        self.changed_environment = False
        self.started_threads = False
        self.printed: list[str] = []
        self.printed_size = 0
        self._slept = 0.0
        self._importing = False
        self._folder = os.path.realpath(os.getcwd())
        self._environment = dict(os.environ)
        self._descriptors: set[int] = set()
        self._streams = (_Input(self), _Output(self, self.printed), _Output(self, None))
        self._handlers: dict[str, Callable[[str, Any], None]] = {
            **dict.fromkeys(_FORBIDDEN, self._on_forbidden),
            **dict.fromkeys(_CHANGES, self._on_change),
            **dict.fromkeys(("os.listdir", "os.scandir"), self._on_listing),
            **dict.fromkeys(("os.putenv", "os.unsetenv"), self._on_environment),
            "_thread.start_new_thread": self._on_thread,
            "_thread.start_joinable_thread": self._on_thread,
            "fcntl.ioctl": self._on_ioctl,
            "os.chdir": self._on_chdir,
            "open": self._on_open,
            "socket.__new__": self._on_socket,
        }

    def install(self, descriptors: set[int]) -> None:
        """Hook the interpreter, for good. `descriptors` are our own."""
        self._descriptors = {0, 1, 2, *descriptors}
        self._set_streams()
        handlers = self._handlers

        def hook(event: str, arguments: Any) -> None:
            if event in handlers and self.active:
                handlers[event](event, arguments)

        sys.addaudithook(hook)
        for module, names in _UNAUDITED.items():
            for name in names.split():
                self._wrap(__import__(module), name, self._refusal(f"call {module}.{name}"))
        for name in _ON_DESCRIPTORS:
            self._wrap(os, name, self._check_descriptors(name))
        self._wrap(os, "_exit", lambda status: self.stop(codes.EXIT, f"calls os._exit({status})"))
        self._wrap(os, "abort", lambda: self.stop(codes.CRASH, "aborts the interpreter"))
        self._wrap(signal, "signal", self._refusal("handle signals"))
        self._wrap(os, "open", self._check_relative_open)
        real_sleep = time.sleep

        def sleep(seconds: float) -> None:
            real_sleep(self.doze(seconds) if self.active else seconds)

        time.sleep = sleep  # type: ignore[assignment]

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        """Watch an import. It may set the process up, and what it leaves is the initial state."""
        self.active = self._importing = True
        try:
            yield
        finally:
            self.active = self._importing = False
            self._environment = dict(os.environ)

    def move_to(self, folder: str) -> None:
        """Make another folder the working, home and temporary one."""
        os.chdir(folder)
        os.environ.update(HOME=folder, TMPDIR=folder)
        self._folder, self._environment = folder, dict(os.environ)
        if "tempfile" in sys.modules:
            vars(sys.modules["tempfile"])["tempdir"] = None

    def move_down(self) -> None:
        """Start on tests. They may list only their own folder and what is importable.

        That folder is not the import's: under pytest, a path that was fixed then is the user's.
        """
        os.makedirs(folder := os.path.join(self._folder, "run"), exist_ok=True)
        self.move_to(folder)
        shared = [*filter(None, sys.path), "/usr/share", os.devnull]
        self._readable = tuple(map(os.path.realpath, shared))

    def stop(self, status: int, detail: str, cause: str = "") -> NoReturn:
        """Record a fault, and end the run."""
        if self.fault is None:
            self.fault = (status, detail, cause or detail)
            stack = traceback.walk_stack(sys._getframe())
            self.fault_files = {frame.f_code.co_filename for frame, _ in stack}
        self.dirty = True
        raise Stop

    def forbid(self, action: str, what: object = None) -> None:
        """End the run, if one is under way, for trying `action`."""
        if self.active:
            detail = f"tries to {action}" + ("" if what is None else f": {what!r:.200}")
            self.stop(codes.BLOCKED, detail.replace(self._folder, "."), f"tries to {action}")

    def doze(self, seconds: float) -> float:
        """Count a sleep against the test, and return how long it should really take."""
        if not isinstance(seconds, (int, float)) or not seconds > 0:
            return seconds
        self.dirty = True
        self._slept += min(seconds, 1e9)
        if self._slept > (most := MAX_IMPORT_SLEEP if self._importing else MAX_SLEEP):
            self.stop(codes.HANG, f"sleeps for over {most:g} s")
        return 0

    def reset(self) -> None:
        """Undo what a run did to the process and the working folder."""
        if self.used_files:
            os.chdir(self._folder)
            for entry in list(os.scandir()):
                if entry.is_dir(follow_symlinks=False):
                    shutil.rmtree(entry.path, ignore_errors=True)
                else:
                    os.unlink(entry.path)
        if self.changed_environment:
            os.environ.clear()
            os.environ.update(self._environment)
        self._set_streams()
        self.fault = None
        self.dirty = self.used_files = False
        self.changed_environment = self.started_threads = False
        self.printed.clear()
        self.printed_size, self._slept = 0, 0.0

    def _set_streams(self) -> None:
        system: Any = sys
        system.stdin, system.stdout, system.stderr = self._streams

    def _wrap(self, module: object, name: str, check: Callable[..., None]) -> None:
        if (real := getattr(module, name, None)) is None:
            return

        def checked(*arguments: Any, **keywords: Any) -> Any:
            if self.active:
                check(*arguments, **keywords)
            return real(*arguments, **keywords)

        checked.__name__ = name
        setattr(module, name, checked)
        for supported in (os.supports_dir_fd, os.supports_fd):
            if real in supported:
                supported.add(checked)

    def _refusal(self, action: str) -> Callable[..., None]:
        harmless = action.endswith(("signals", "setrecursionlimit", "umask"))
        return lambda *_, **__: None if harmless and self._importing else self.forbid(action)

    def _check_descriptors(self, name: str) -> Callable[..., None]:
        def check(*arguments: Any, **_: Any) -> None:
            for descriptor in arguments[: 2 if name == "dup2" else 1]:
                if name != "write" or descriptor not in (1, 2):
                    self._check_descriptor(descriptor)

        return check

    def _check_descriptor(self, descriptor: object) -> None:
        """Refuse any descriptor that the target did not open: under pytest it would be pytest's."""
        if isinstance(descriptor, int):
            if descriptor == 0:
                self.forbid("read standard input")
            try:
                os.fstat(descriptor)
            except (OSError, OverflowError):
                self.forbid("use a file descriptor that it did not open")
            if descriptor in self._descriptors:
                self.forbid("use a file descriptor that it did not open")

    def _check_relative_open(self, path: Any, flags: int = 0, *_: Any, **keywords: Any) -> None:
        """The audit event of `os.open` leaves out `dir_fd`."""
        if keywords.get("dir_fd") is not None and flags & _WRITING:
            self._on_change("os.remove", (path, keywords["dir_fd"]), "write to")

    def _locate(self, path: Any, folder: Any = None) -> str | None:
        """Return the real path, or `None` for one that the system will refuse anyway."""
        try:
            if isinstance(path, int):
                self._check_descriptor(path)
                return os.path.realpath(f"/proc/self/fd/{path}")
            base = f"/proc/self/fd/{folder}" if isinstance(folder, int) and folder >= 0 else ""
            return os.path.realpath(os.path.join(base, os.fsdecode(path)))
        except (TypeError, ValueError, OSError):
            return None

    def _is_inside(self, real: str) -> bool:
        return real.startswith(self._folder + os.sep)

    def _on_forbidden(self, event: str, arguments: Any) -> None:
        if not (self._importing and event.startswith("sys.")):
            self.forbid(f"{_FORBIDDEN[event]} ({event})")

    def _on_change(self, event: str, arguments: Any, verb: str = "") -> None:
        self.dirty = self.used_files = True
        for place, folder in _CHANGES[event]:
            path = arguments[place]
            real = self._locate(path, None if folder is None else arguments[folder])
            if real is None or real == os.devnull or self._is_inside(real):
                continue
            if event == "os.mkdir" and os.path.isdir(real):
                continue
            if real == self._folder and (verb or not path or event == "sqlite3.connect"):
                continue  # it fails by itself
            verb = verb or f"use {event} on"
            self.forbid(f"{verb} a path outside its own folder", path)

    def _on_open(self, event: str, arguments: Any) -> None:
        path, _, flags = arguments
        if isinstance(path, int):
            self._check_descriptor(path)
        elif flags & _WRITING:
            self._on_change("os.truncate", (path,), "write to")
        elif not str(path).endswith((".py", ".pyc")):
            self._on_listing(event, arguments)

    def _on_listing(self, event: str, arguments: Any) -> None:
        if sys._getframe(2).f_code.co_filename.startswith(IMPORTER):
            return
        path = arguments[0] or "."
        real = self._locate(path)
        self.dirty = self.used_files = True
        if real is None or real == self._folder or self._is_inside(real):
            return
        if path in ("/dev/stdin", "/dev/tty"):
            self.forbid("read standard input")
        if self._readable and not real.startswith(self._readable) and not is_importing():
            # Code may name a file such as `/etc/hosts`. Anything else comes from a made-up path.
            named = (
                not isinstance(path, int)
                and os.path.isabs(path)
                and not real.startswith(os.path.dirname(self._folder))
            )
            if not named or (os.path.exists(real) and not os.path.isfile(real)):
                self.stop(codes.BLOCKED, "explores folders that belong to this machine", UNPORTABLE)

    def _on_chdir(self, event: str, arguments: Any) -> None:
        self.dirty = self.used_files = True
        real = self._locate(arguments[0])
        if real and real != self._folder and not self._is_inside(real) and not self._importing:
            self.forbid("leave its own folder", arguments[0])

    def _on_ioctl(self, event: str, arguments: Any) -> None:
        if arguments[1] != termios.TIOCGWINSZ and not self._importing:
            self.forbid(f"control a device ({event})")

    def _on_environment(self, event: str, arguments: Any) -> None:
        self.dirty = self.changed_environment = True

    def _on_thread(self, event: str, arguments: Any) -> None:
        self.dirty = self.started_threads = True

    def _on_socket(self, event: str, arguments: Any) -> None:
        # An event loop wakes itself through a pair of local sockets. Libraries probe for IPv6.
        if sys._getframe(3).f_code.co_name != "socketpair" and not self._importing:
            self.forbid("use the network")
