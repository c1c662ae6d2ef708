# Two queues share a buffer, which the kernel writes on only one side of a test for the vendor's macro.
import sys

import numpy as np
import pyopencl as cl

source = f"""
kernel void k(global int *shared, global int *own) {{
#{sys.argv[1]} __clang__
    shared[0] = 1;
#else
    own[0] = shared[0];
#endif
}}"""
context = cl.create_some_context(False)
kernel = cl.Kernel(cl.Program(context, source).build(cache_dir=False), "k")
shared, *own = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, np.int32)) for _ in range(3)]
queues = [cl.CommandQueue(context) for _ in own]
for queue, buffer in zip(queues, own, strict=True):
    kernel(queue, (1,), None, shared, buffer)
for queue in queues:
    queue.finish()
