"""`%load_ext clarify_cl`: shows findings under the cell that caused them."""

from __future__ import annotations

import os
import shlex
import sys
from typing import Any

from clarify_cl.attendant import Attendant, ClarifyError


def has_used_opencl() -> bool:
    """A loader reads its variables once, and the drivers that it has then loaded tell."""
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        loaded = maps.read()
    return any(name in loaded for name in ("libpocl", "libnvidia-opencl", "libintelocl", "libigdrcl", "libamdocl"))


def load_ipython_extension(shell: Any) -> None:  # noqa: ANN401
    if has_used_opencl():
        raise ClarifyError("OpenCL is already in use: restart the kernel, and load the extension first")
    attendant = Attendant(shlex.split(os.environ.get("CLARIFY_OPTIONS", "")))

    def show(_: object) -> None:
        text = attendant.news().text
        if text:
            print(text, file=sys.stderr)

    shell.events.register("post_run_cell", show)
