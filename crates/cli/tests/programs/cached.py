"""Builds a kernel that needs doubles, and says whether it came from the cache."""

import pyopencl as cl

source = "kernel void twice(global double *x) { x[0] += x[0]; }"
context = cl.Context(cl.get_platforms()[0].get_devices())
program = cl.Program(context, source).build()
print("source" if program.get_info(cl.program_info.SOURCE) else "binary")
