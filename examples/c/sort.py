"""Sorts a buffer of PyOpenCL's with kiln::c, through ctypes. Usage: sort.py libkiln_c.so"""

import sys
from ctypes import CDLL, byref, c_char_p, c_int, c_size_t, c_ssize_t, c_uint, c_void_p

import numpy as np
import pyopencl as cl

KILN_INT32, KILN_ASCENDING = 15, 301


def sort(library: str, queue: cl.CommandQueue, keys: cl.Buffer, n: int) -> None:
    kiln = CDLL(library)
    kiln.kiln_message.restype = c_char_p
    vector, events = (c_void_p, c_size_t, c_ssize_t), (c_uint, c_void_p, c_void_p)
    kiln.kiln_sort.argtypes = (c_void_p, c_int, c_int, c_size_t, *vector, *events)

    handle = c_void_p()
    status = kiln.kiln_create(c_void_p(queue.int_ptr), 0, byref(handle))
    status = status or kiln.kiln_sort(handle, KILN_INT32, KILN_ASCENDING, n, keys.int_ptr, 0, 1, 0, None, None)
    kiln.kiln_destroy(handle)
    if status:
        raise RuntimeError(kiln.kiln_message().decode())


def main(library: str) -> int:
    context = cl.Context([next(d for p in cl.get_platforms() for d in p.get_devices())])
    queue = cl.CommandQueue(context)
    numbers = np.arange(300, 0, -1, dtype=np.int32)
    keys = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    sort(library, queue, keys, numbers.size)
    cl.enqueue_copy(queue, numbers, keys)
    return 0 if np.array_equal(numbers, np.arange(1, 301)) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
