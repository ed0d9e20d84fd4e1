"""Running a program."""

import os
import signal
import subprocess
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path

from dse.core.errors import ToolError

TIME_LIMIT_S = 3600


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
            start_new_session=True,
        )
    except FileNotFoundError:
        raise ToolError(f"{name} is needed, but {command[0]} is not installed") from None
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
        raise ToolError("\n".join([f"{name} failed with status {child.returncode}:", *errors]))
    return output
