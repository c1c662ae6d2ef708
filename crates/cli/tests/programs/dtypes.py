"""Passes NumPy data to kernels in each way that its arguments name."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
SOURCE = """
kernel void take(global const int *at, global const float *in, global float *out, float factor) {
    out[get_global_id(0)] = in[at[get_global_id(0)]] * factor;
}
kernel void bits(global const uint *words, global const uchar *bytes, global const float4 *fours, global float *out) {
    out[0] = words[0] + bytes[0] + fours[0].x;
}
"""
program = cl.Program(context, SOURCE).build()
take, bits = program.take, program.bits
ramp = np.arange(64)


def buffer(array):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)


def launch(at=None, data=None, factor=None):
    at, data = at or buffer(ramp.astype("i")), data or buffer(ramp.astype("f"))
    take(queue, (16,), None, at, data, buffer(ramp.astype("f")), factor or np.float32(2)).wait()


def right():
    launch()
    floats = ramp.astype("f")
    bits(queue, (1,), None, buffer(floats), buffer(floats), buffer(floats), buffer(floats)).wait()
    launch(data=buffer(floats.view("u1")))
    launch(data=buffer(floats.view("complex64")))


def doubles():
    launch(data=buffer(ramp.astype("d")))


def wide_indices():
    launch(at=buffer(ramp.astype("int64")))


def integer():
    launch(factor=np.int32(2))


def strided():
    launch(data=cl.array.to_device(queue, ramp.astype("f"))[::2].data)


globals()[sys.argv[1]]()
