"""Runs a kernel that has a race. Its binary is kept in the file that the argument names, and used the next time."""

import sys
from pathlib import Path

import pyopencl as cl

source = "kernel void last(global int *out) { out[0] = get_global_id(0); }"
context, cache = cl.Context(cl.get_platforms()[0].get_devices()), Path(sys.argv[1])
program = cl.Program(context, *((context.devices, [cache.read_bytes()]) if cache.exists() else [source])).build()
cache.write_bytes(program.binaries[0])
program.last(cl.CommandQueue(context), (64,), None, cl.Buffer(context, 0, 4)).wait()
