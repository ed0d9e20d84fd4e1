"""Running a program, so that neither it nor its temporary files outlive this process."""

import errno
import os
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dse.core.errors import ToolError
from dse.core.files import NO_ROOM, WriteError, check_writable, write_whole, writing

TIME_LIMIT_S = 3600
_LOG_LINES = 100
# The second try is for a program that was still writing there, as it was being killed.
_REMOVE = 'rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }'


class MissingProgram(ToolError):
    """A program is not installed."""


@contextmanager
def _afterwards(script: str, *arguments: Path) -> Iterator[int]:
    """Has a shell run `script` when the block ends or we are killed. Gives its process group."""
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read _; {script}", "sh", *arguments],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,  # in our session still, where `kill_session` finds it
    ) as shell:
        try:
            yield shell.pid
        finally:
            shell.communicate(b"\n")  # a fork of ours may hold the pipe open


@contextmanager
def scratch(files: Mapping[str, bytes] = {}) -> Iterator[Path]:
    """A temporary folder that holds these files."""
    folder = Path(tempfile.gettempdir(), f"dse-{uuid.uuid4().hex[:12]}")
    with _afterwards(_REMOVE, folder):
        with writing(folder.parent):
            folder.mkdir(0o700)
        for name, content in files.items():
            write_whole(folder / name, content)
        yield folder


def run(
    name: str,
    command: Sequence[str | Path],
    folder: Path,
    *,
    accept: Container[int] = (0,),
    time_limit_s: float = TIME_LIMIT_S,
) -> str:
    """Runs `command` in `folder`, and gives all that it printed."""
    with scratch() as temporary, _afterwards("kill -s KILL 0") as group:
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | {"TMPDIR": str(temporary)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                timeout=time_limit_s,
                process_group=group,
            )
        except FileNotFoundError:
            raise MissingProgram(f"{name} is needed, but {command[0]} is not installed") from None
        except subprocess.TimeoutExpired:
            raise ToolError(f"{name} did not finish in {time_limit_s:g} s") from None
        check_writable(temporary.parent)  # on a full disk, some write half a file and say nothing
    if done.returncode not in accept:
        raise _failure(name, done, folder)
    return done.stdout


def _failure(name: str, done: subprocess.CompletedProcess[str], folder: Path) -> Exception:
    said = done.stdout
    if done.returncode == -signal.SIGXFSZ or str(signal.strsignal(signal.SIGXFSZ)) in said:
        said = os.strerror(errno.EFBIG)
    for number in NO_ROOM:
        if (cause := os.strerror(number)) in said:
            return WriteError(
                number, f"{name} cannot write here or in TMPDIR: {cause}", str(folder)
            )
    lines = done.stdout.splitlines()
    errors = [line for line in lines if "error" in line.lower()][:10] or lines[-10:]
    failure = ToolError("\n".join([f"{name} failed with status {done.returncode}:", *errors]))
    failure.add_note("\n".join([f"The end of {name}'s output:", *lines[-_LOG_LINES:]]))
    return failure


def kill_session(leader: int) -> None:
    """Kills a session's processes and their descendants, orphans included, but not the caller."""
    import psutil

    killed = {os.getpid()}
    while True:  # one may have started another meanwhile
        found = set()
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if pid and os.getsid(pid) == leader:
                    found |= {pid, *(p.pid for p in psutil.Process(pid).children(recursive=True))}
        if found <= killed:
            return
        for pid in found - killed:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        killed |= found
