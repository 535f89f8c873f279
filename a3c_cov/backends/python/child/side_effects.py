"""Notice and stop what a target must not do.

The kernel denies most of this too, but quietly. So every attempt is recorded as a fault, even if
the target swallows the exception that stops it. Files are left to `boundary.files`.
"""

from __future__ import annotations

import _thread
import contextlib
import io
import os
import signal
import sys
import termios
import threading
import time
import traceback
from collections.abc import Iterator
from types import FrameType, FunctionType
from typing import Any, Callable, NoReturn

from ....model.trace import Status
from .boundary import databases, files, waits
from .boundary.files import IMPORTER, Files
from .boundary.machine import MachineHooks
from .position import Position

#: Characters that one test may print.
MAX_OUTPUT_CHARS = 1 << 20
#: Seconds that one test may ask to sleep. No time really passes.
MAX_SLEEP_S = 0.5
MAX_IMPORT_SLEEP_S = 5.0

_FORBIDDEN = {
    event: action
    for action, events in {
        "start a process": "subprocess.Popen os.system os.exec os.fork os.forkpty os.posix_spawn "
        "os.spawn os.startfile pty.spawn webbrowser.open _posixsubprocess.fork_exec",
        "signal a process": "os.kill os.killpg signal.pthread_kill",
        "use the network": "socket.connect socket.bind socket.sendto socket.sendmsg "
        "socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr socket.getnameinfo "
        "socket.sethostname",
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


def _replace(owner: object, name: str, wrapper: Any) -> None:
    """Put a wrapper in a function's place. Its name tells what the target's calls of it take."""
    if isinstance(wrapper, FunctionType):
        wrapper.__name__ = name
        wrapper.__module__ = getattr(getattr(owner, name), "__module__", None) or "os"
    setattr(owner, name, wrapper)


class Stop(BaseException):
    """Ends a run that has a fault. `except Exception` lets it through."""


class _Stream(io.TextIOBase):
    """What a standard stream has, as a file that is no terminal."""

    encoding, errors, line_buffering = "utf-8", "strict", False

    def __init__(self, monitor: SideEffectMonitor, descriptor: int) -> None:
        self._monitor = monitor
        self._descriptor = descriptor

    def fileno(self) -> int:
        return self._descriptor

    def readable(self) -> bool:
        return self._descriptor == 0

    def writable(self) -> bool:
        return self._descriptor != 0

    def reconfigure(self, **settings: object) -> None:
        """Nothing here depends on the settings."""


class _Output(_Stream):
    """Standard output and error."""

    def __init__(self, monitor: SideEffectMonitor, kept: list[str] | None) -> None:
        super().__init__(monitor, 2 if kept is None else 1)
        self._kept = kept
        self.buffer = io.BytesIO()

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        monitor = self._monitor
        if monitor.active:
            monitor.dirty = True
            monitor.printed_size += len(text)
            if monitor.printed_size > MAX_OUTPUT_CHARS:
                monitor.stop(
                    Status.BLOCKED, f"floods its output with over {MAX_OUTPUT_CHARS >> 20} MB"
                )
            if self._kept is not None:
                self._kept.append(text)
        return len(text)

    def close(self) -> None:
        self._monitor.forbid("close its standard output")


class _Input(_Stream):
    """Standard input, which a test has none of."""

    def __init__(self, monitor: SideEffectMonitor) -> None:
        super().__init__(monitor, 0)
        self.buffer = self

    def read(self, size: int | None = -1) -> str:
        self._monitor.forbid("read standard input")
        return ""

    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        return self.read()


class SideEffectMonitor:
    """Watches the target while `active`. It may change nothing but its working folder."""

    def __init__(self) -> None:
        self.active = False
        #: The first fault of the run: its status, what happened, and a form of that for grouping.
        self.fault: tuple[Status, str, str] | None = None
        #: What was running then, the outermost frame first.
        self.fault_stack: list[Position] = []
        #: `reset` has something to undo.
        self.dirty = False
        self.files = Files(self)
        self.machine = MachineHooks(self.is_in_project)
        self.changed_environment = False
        self.started_threads = False
        self.printed: list[str] = []
        self.printed_size = 0
        self._slept = 0.0
        self._importing = False
        self._environment = dict(os.environ)
        self._descriptors: set[int] = set()
        self._streams = (_Input(self), _Output(self, self.printed), _Output(self, None))
        self._handlers: dict[str, Callable[[str, Any], None]] = {
            **dict.fromkeys(_FORBIDDEN, self._on_forbidden),
            **dict.fromkeys(files.EVENTS, self.files.observe),
            **dict.fromkeys(("os.putenv", "os.unsetenv"), self._on_environment),
            "fcntl.ioctl": self._on_ioctl,
            "socket.__new__": self._on_socket,
        }

    def install(self, descriptors: set[int]) -> None:
        """Hook the interpreter, for good. `descriptors` are our own."""
        self._descriptors = {0, 1, 2, *descriptors}
        self._set_streams()
        handlers = self._handlers

        def hook(event: str, arguments: Any) -> None:
            if event in handlers and self.active:
                if event in ("open", "os.truncate"):
                    self._check_descriptor(arguments[0])
                handlers[event](event, arguments)

        sys.addaudithook(hook)
        for module, names in _UNAUDITED.items():
            for name in names.split():
                self._wrap(__import__(module), name, self._refusal(f"call {module}.{name}"))
        for name in _ON_DESCRIPTORS:
            self._wrap(os, name, self._check_descriptors(name))
        self._wrap(os, "_exit", self._exit)
        self._wrap(os, "abort", lambda: self.stop(Status.CRASH, "aborts the interpreter"))
        self._wrap(signal, "signal", self._refusal("handle signals"))
        self.files.install(_replace)
        # Not every version of Python raises the audit event for this.
        self._wrap(threading.Thread, "start", self._on_thread)
        self._wrap(_thread, "start_new_thread", self._on_thread)
        real_sleep = time.sleep

        def sleep(seconds: float) -> None:
            real_sleep(self.simulate_sleep(seconds) if self.active else seconds)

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

    def reset_for_import(self) -> None:
        """Start in an empty folder, with the variables as they are now."""
        self.files.begin_import()
        self._environment = dict(os.environ)
        self.reset()

    def begin_tests(self) -> None:
        """Leave the folder of the import for that of the tests, as a test file does."""
        self.files.begin_tests()
        databases.skip_syncing()
        waits.skip_idle_waits(lambda most: self.simulate_sleep(most) if self.active else most)
        self._environment = dict(os.environ)

    def is_in_project(self) -> bool:
        """Tell whether the target is running, and not just importing a library."""
        return self.active and not (self._importing and self.files.is_in_library_import())

    def stop(self, status: Status, detail: str, cause: str = "") -> NoReturn:
        """Record a fault, and end the run."""
        if self.fault is None:
            self.fault = (status, detail, cause or detail)
            stack = traceback.walk_stack(sys._getframe())
            self.fault_stack = [Position(x.f_code, x.f_lasti, line) for x, line in stack][::-1]
        self.dirty = True
        raise Stop

    def _exit(self, status: int) -> NoReturn:
        self.stop(Status.EXIT, f"calls os._exit({status})", "calls os._exit")

    def forbid(self, action: str, what: object = None) -> None:
        """End the run, if one is under way, for trying `action`."""
        if self.active:
            detail = f"tries to {action}" + ("" if what is None else f": {what!r:.200}")
            self.stop(Status.BLOCKED, detail, f"tries to {action}")

    def simulate_sleep(self, seconds: float) -> float:
        """Count a sleep against the test, and return how long it should really take."""
        if not isinstance(seconds, (int, float)) or not seconds > 0:
            return seconds
        self.dirty = True
        self._slept += min(seconds, 1e9)
        if self._slept > (most := MAX_IMPORT_SLEEP_S if self._importing else MAX_SLEEP_S):
            self.stop(Status.HANG, f"sleeps for over {most:g} s")
        return 0

    def reset(self) -> None:
        """Undo what a run did to the process and the working folder."""
        self.files.reset()
        if self.changed_environment:
            os.environ.clear()
            os.environ.update(self._environment)
        self._set_streams()
        self.fault = None
        self.dirty = self.changed_environment = self.started_threads = False
        self.printed.clear()
        self.printed_size, self._slept = 0, 0.0

    def _set_streams(self) -> None:
        system: Any = sys
        system.stdin, system.stdout, system.stderr = self._streams

    def _wrap(self, module: object, name: str, check: Callable[..., None]) -> None:
        if (real := getattr(module, name, None)) is None:
            return

        def checked(*arguments: object, **keywords: object) -> Any:
            if self.active:
                check(*arguments, **keywords)
            return real(*arguments, **keywords)

        _replace(module, name, checked)
        for supported in (os.supports_dir_fd, os.supports_fd):
            if real in supported:
                supported.add(checked)

    def _refusal(self, action: str) -> Callable[..., None]:
        harmless = action.endswith(("signals", "setrecursionlimit", "umask"))
        return lambda *_, **__: None if harmless and self._importing else self.forbid(action)

    def _check_descriptors(self, name: str) -> Callable[..., None]:
        def check(*arguments: object, **_: object) -> None:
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

    def _on_forbidden(self, event: str, arguments: object) -> None:
        if not (self._importing and event.startswith("sys.")):
            self.forbid(f"{_FORBIDDEN[event]} ({event})")

    def _on_ioctl(self, event: str, arguments: Any) -> None:
        if arguments[1] != termios.TIOCGWINSZ and not self._importing:
            self.forbid(f"control a device ({event})")

    def _on_environment(self, event: str, arguments: object) -> None:
        self.dirty = self.changed_environment = True

    def _on_thread(self, *_: object) -> None:
        self.dirty = self.started_threads = True

    def _on_socket(self, event: str, arguments: object) -> None:
        # An event loop wakes itself through a pair of local sockets. Libraries probe for IPv6.
        if sys._getframe(3).f_code.co_name != "socketpair" and not self._importing:
            self.forbid("use the network")
