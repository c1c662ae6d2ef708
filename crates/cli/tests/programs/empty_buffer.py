"""Makes a call fail from inside PyOpenCL."""

import contextlib

import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices())
with contextlib.suppress(cl.LogicError):
    cl.Buffer(context, cl.mem_flags.READ_WRITE, 0)
