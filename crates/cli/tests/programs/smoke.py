"""Uses PyOpenCL's generated kernels, then overruns a buffer in one of its own."""

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath

(platform,) = cl.get_platforms()
queue = cl.CommandQueue(cl.Context(platform.get_devices()))

values = np.linspace(0, 4, 1000, dtype=np.float32)
on_device = array.to_device(queue, values)
np.testing.assert_allclose(clmath.exp(on_device + 1).get(), np.exp(values + 1), 1e-6)
np.testing.assert_allclose(array.sum(on_device).get(), values.sum(), 1e-5)

source = "kernel void clear(global float *out) { out[get_global_id(0)] = 0; }"
cl.Program(queue.context, source).build().clear(queue, (1024,), None, on_device.data)
assert not on_device.get().any()
print(platform.name)
