"""Running a program."""

import os
import signal
import subprocess
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path

from dse.core.errors import ToolError

TIME_LIMIT_S = 3600
_LOG_LINES = 100


class MissingProgram(ToolError):
    """A program is not installed."""


def run(
    name: str,
    command: Sequence[str | Path],
    folder: Path,
    *,
    accept: Container[int] = (0,),
    time_limit_s: float = TIME_LIMIT_S,
) -> str:
    """Runs `command` in `folder`, and gives all that it printed."""
    try:
        child = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            process_group=0,  # in our session still, where `kill_session` finds it
        )
    except FileNotFoundError:
        raise MissingProgram(f"{name} is needed, but {command[0]} is not installed") from None
    with child:
        try:
            output: str = child.communicate(timeout=time_limit_s)[0]
        except BaseException as error:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)  # its own children too
            if isinstance(error, subprocess.TimeoutExpired):
                raise ToolError(f"{name} did not finish in {time_limit_s:g} s") from None
            raise
    if child.returncode not in accept:
        lines = output.splitlines()
        errors = [line for line in lines if "error" in line.lower()][:10] or lines[-10:]
        failure = ToolError("\n".join([f"{name} failed with status {child.returncode}:", *errors]))
        failure.add_note("\n".join([f"The end of {name}'s output:", *lines[-_LOG_LINES:]]))
        raise failure
    return output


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
