"""A network namespace with only loopback, in which Ray can look at nothing beyond the machine."""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from a3c_cov.core.errors import ToolError
from benchmarks.product import CHECKOUT

#: Ray would replace 127.0.0.1 by an address that it finds by asking for a route to the internet.
ADDRESS, _OTHER_HOST = "127.0.0.2:6390", "127.0.0.3"
_STORE_BYTES = 80 << 20


class Island:
    """Starts processes in the namespace, and ends them when it is closed."""

    def __init__(self) -> None:
        if missing := [name for name in ("unshare", "nsenter", "ip") if not shutil.which(name)]:
            raise ToolError(f"no network namespace can be made without {', '.join(missing)}")
        script = "ip link set lo up && echo ready && read line"
        self._holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--net", "sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert self._holder.stdout
        if (answer := self._holder.stdout.readline().strip()) != "ready":
            self._holder.communicate()
            raise ToolError(f"no network namespace can be made: {answer}")
        self._home = tempfile.TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True)
        # Without this file a head node asks the clouds' metadata services which one it is on,
        # even with usage statistics off.
        Path(self._home.name, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        (token := Path(self._home.name, ".ray", "auth_token")).parent.mkdir(0o700)
        token.touch(0o600)
        token.write_text(secrets.token_hex(32))
        self._started: list[subprocess.Popen[str]] = []

    def start(
        self, arguments: Sequence[object], cwd: Path | None = None, joins: bool = False
    ) -> subprocess.Popen[str]:
        """Start this interpreter with some arguments. Its two streams are joined in one pipe."""
        environment = {
            "XDG_CACHE_HOME": os.path.expanduser("~/.cache"),
            **os.environ,
            "PYTHONPATH": str(CHECKOUT),
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "",  # a node that compiles Ray afresh misses its time limit
            **dict.fromkeys(("HOME", "RAY_TMPDIR", "TMPDIR"), self._home.name),
            "RAY_USAGE_STATS_ENABLED": "0",
            # Off, Ray asks for no route at all. Only a node that joins another needs it on.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": str(int(joins)),
            # Notice a dead node in a few seconds, not in half a minute.
            "RAY_health_check_period_ms": "1000",
            "RAY_health_check_failure_threshold": "3",
        }
        enter = ["nsenter", f"--target={self._holder.pid}", "--user", "--net"]
        process = subprocess.Popen(
            [*enter, "--preserve-credentials", sys.executable, *map(str, arguments)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=cwd,
        )
        self._started.append(process)
        return process

    def node(self, head: bool) -> subprocess.Popen[str]:
        """Start a node with one CPU, and wait until it is up. The head listens at `ADDRESS`."""
        host, port = ADDRESS.split(":")
        words = ["-m", "ray.scripts.scripts", "start", "--block", "--include-log-monitor=false"]
        words += ["--num-cpus=1", "--num-gpus=0", f"--object-store-memory={_STORE_BYTES}"]
        if head:
            words += ["--head", f"--node-ip-address={host}", f"--port={port}"]
            words += ["--include-dashboard=false", "--no-monitor"]
        else:
            words += [f"--address={ADDRESS}", f"--node-ip-address={_OTHER_HOST}"]
        process = self.start(words, joins=not head)
        wait_for(process, "This command will now block")
        return process

    def close(self) -> None:
        """End all that was started."""
        for process in reversed(self._started):
            kill(process)
        self._holder.communicate()
        self._home.cleanup()


def wait_for(process: subprocess.Popen[str], words: str) -> None:
    """Read a process's output up to a line with these words."""
    lines = []
    for line in process.stdout or ():
        if words in line:
            return
        lines.append(line)
    raise ToolError(f"a process ended before it said {words!r}:\n{''.join(lines)}")


def descendants(pid: int) -> Iterator[int]:
    """Yield the processes below one."""
    for listing in list(Path(f"/proc/{pid}/task").glob("*/children")):
        with contextlib.suppress(OSError):
            for child in map(int, listing.read_text().split()):
                yield child
                yield from descendants(child)


def kill(process: subprocess.Popen[str]) -> None:
    """End a process and all below it without warning, as the loss of a machine would."""
    for pid in [process.pid, *descendants(process.pid)] if process.poll() is None else ():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()
    if process.stdout:
        process.stdout.close()
