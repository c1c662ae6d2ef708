"""The `clarify` process that attends this one."""

from __future__ import annotations

import ctypes
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from typing import Any


class ClarifyError(Exception):
    """Clarify cannot check this process."""


@dataclass
class News:
    """What has been found since the last time."""

    text: str
    fails: bool
    # Of the whole run.
    launches: int


def executable() -> str:
    """The one that came with this package, even if its environment is not activated."""
    folders = [sysconfig.get_path("scripts"), os.path.dirname(sys.executable), os.environ.get("PATH", "")]
    found = shutil.which("clarify", path=os.pathsep.join(folders))
    if found is None:
        raise ClarifyError("the `clarify` command is not installed")
    return found


class Attendant:
    """Has this process and its children checked, from their first OpenCL call on."""

    def __init__(self, options: list[str]) -> None:
        # A session of its own spares it the terminal's signals. It ends when this process does.
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [executable(), "attend", *options], stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        start = self._receive()
        self._driver: str = start["driver"]
        for name, value in start["variables"].items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    def news(self) -> News:
        """Waits for the commands that are in queues."""
        driver = self._loaded()
        if driver is not None:
            driver.clarify_settle()
        assert self._process.stdin is not None
        self._process.stdin.write(b"\n")
        self._process.stdin.flush()
        return News(**self._receive())

    def _loaded(self) -> ctypes.CDLL | None:
        try:
            return ctypes.CDLL(self._driver, mode=os.RTLD_NOLOAD)
        except OSError:
            return None

    def _receive(self) -> Any:  # noqa: ANN401
        assert self._process.stdout is not None
        line = self._process.stdout.readline()
        if not line:
            raise ClarifyError(self._process.communicate()[1].decode(errors="replace").strip())
        return json.loads(line)
