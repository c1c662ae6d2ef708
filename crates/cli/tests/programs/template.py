"""Builds a kernel from a Mako template that puts an access qualifier on a buffer."""

import contextlib

import pyopencl as cl
from mako.template import Template

TEMPLATE = """\
% for ctype in ctypes:
kernel void fill_${ctype}(global ${qualifiers[ctype]} ${ctype} *out) { out[0] = 0; }
% endfor
"""

qualifiers = {"int": "", "float": "__read_only"}
source = Template(TEMPLATE).render(ctypes=["int", "float"], qualifiers=qualifiers)
context = cl.Context(cl.get_platforms()[0].get_devices())
with contextlib.suppress(cl.RuntimeError):
    cl.Program(context, source).build()
