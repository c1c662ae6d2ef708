"""Tells the layer the NumPy types that PyOpenCL drops on its way to OpenCL.

The layer runs this in the program's interpreter, and then calls `install`.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from typing import Any

WORD = ctypes.sizeof(ctypes.c_void_p)
# The events, as numpy.rs numbers them.
WRITTEN, VIEWED, READ, SCALAR, ARRAY = range(5)


def install(address: int) -> None:
    if "pyopencl" not in sys.modules:
        return
    import numpy as np
    import pyopencl as cl
    import pyopencl.array

    note = ctypes.PYFUNCTYPE(None, *[ctypes.c_size_t] * 6)(address)

    def tell(event: int, owner: object, dtype: np.dtype, index: int = 0, is_strided: bool = False) -> None:
        handle = getattr(owner, "int_ptr", None)
        if handle:
            note(event, handle, index, ord(dtype.kind), dtype.itemsize, is_strided)

    def tell_of_host(event: int, buffer: object, host: object) -> None:
        if isinstance(host, np.ndarray):
            tell(event, buffer, host.dtype)

    def tell_of_argument(kernel: object, index: object, value: object) -> None:
        if isinstance(value, (np.generic, np.ndarray)) and isinstance(index, int):
            tell(ARRAY if value.ndim else SCALAR, kernel, value.dtype, index)

    def wrap(owner: object, name: str, before: object = None, after: object = None) -> None:
        original: Any = getattr(owner, name, None)

        @functools.wraps(original)
        def wrapped(*args: object, **keywords: object) -> object:
            if callable(before):
                before(*args, **keywords)
            result = original(*args, **keywords)
            if callable(after):
                after(*args, **keywords)
            return result

        if original is not None:
            setattr(owner, name, wrapped)

    def created(buffer: object, *args: object, **keywords: object) -> None:
        tell_of_host(WRITTEN, buffer, args[3] if len(args) > 3 else keywords.get("hostbuf"))

    def written(*args: object, **_: object) -> None:
        if len(args) > 2:
            tell_of_host(WRITTEN, args[1], args[2])

    def read(*args: object, **_: object) -> None:
        if len(args) > 2:
            tell_of_host(READ, args[1], args[2])

    def set_one(*args: object, **_: object) -> None:
        if len(args) == 3:
            tell_of_argument(*args)

    def set_many(kernel: object, flat: tuple[Any, ...]) -> None:
        for at in range(0, len(flat), 2):
            tell_of_argument(kernel, flat[at], flat[at + 1])

    def set_packed(kernel: object, flat: tuple[Any, ...]) -> None:
        for at in range(0, len(flat), 3):
            tell(SCALAR, kernel, np.dtype(flat[at + 1]), flat[at])

    def view(array: pyopencl.array.Array) -> object:
        buffer = data(array)
        tell(VIEWED, buffer, array.dtype, is_strided=not array.flags.forc)
        return buffer

    wrap(cl.Buffer, "__init__", after=created)
    have_init_called(cl.Buffer)
    wrap(cl._cl, "_enqueue_write_buffer", after=written)
    wrap(cl._cl, "_enqueue_read_buffer", after=read)
    wrap(cl.Kernel, "set_arg", before=set_one)
    wrap(cl.Kernel, "_set_arg_multi", before=set_many)
    wrap(cl.Kernel, "_set_arg_buf_pack_multi", before=set_packed)
    arrays: Any = pyopencl.array.Array
    data, arrays.data = arrays.data.fget, property(view)


def have_init_called(kind: type) -> None:
    """nanobind constructs through a short cut that ignores `__init__`. Without it, Python takes the usual way."""
    # After its header, a type has its size, name, basic size, item size, destructor and the offset of the short cut.
    meta = type(kind)
    fields = (ctypes.c_ssize_t * 6).from_address(id(meta) + object.__basicsize__)
    if fields[2] == meta.__basicsize__ and 0 < fields[5] <= meta.__basicsize__ - WORD:
        ctypes.c_void_p.from_address(id(kind) + fields[5]).value = None
