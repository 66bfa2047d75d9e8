"""Calls the library through ctypes on PyOpenCL's buffers, from many threads. Usage: ctypes_test.py LIBRARY VERSION"""

import ctypes
import sys
import threading
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_uint, c_void_p

import numpy as np
import pyopencl as cl

INT32, FLOAT, ROW_MAJOR, NO_TRANSPOSE = 15, 20, 101, 111
FORWARD, SCALE_INVERSE, ASCENDING, INCLUSIVE = 201, 212, 301, 401
THREADS = 4


class Scalar(ctypes.Structure):
    _fields_ = [("real", c_double), ("imag", c_double)]


kiln = ctypes.CDLL(sys.argv[1])
VECTOR, EVENTS = [c_void_p, c_size_t, c_ssize_t], [c_uint, POINTER(c_void_p), POINTER(c_void_p)]
kiln.kiln_message.restype = kiln.kiln_version.restype = c_char_p
kiln.kiln_gemm.argtypes = [c_void_p, *[c_int] * 4, *[c_size_t] * 3, Scalar, *VECTOR * 2, Scalar, *VECTOR, *EVENTS]
kiln.kiln_fft_create.argtypes = [c_void_p, c_int, c_int, c_int, c_size_t, POINTER(c_size_t), POINTER(c_void_p)]
kiln.kiln_fft.argtypes = [c_void_p, c_size_t, *[c_void_p, c_size_t, POINTER(c_ssize_t)] * 2, *EVENTS]
kiln.kiln_sort.argtypes = [c_void_p, c_int, c_int, c_size_t, *VECTOR, *EVENTS]
kiln.kiln_scan.argtypes = [c_void_p, c_int, c_int, c_size_t, *VECTOR * 2, *EVENTS]

context = cl.Context([next(d for p in cl.get_platforms() for d in p.get_devices())])
queue = cl.CommandQueue(context)
handle = c_void_p()


def check(status: int) -> None:
    assert status == 0, kiln.kiln_message()


def setUpModule() -> None:
    check(kiln.kiln_create(c_void_p(queue.int_ptr), 0, byref(handle)))


def tearDownModule() -> None:
    queue.finish()
    kiln.kiln_destroy(handle)


def on_device(host: np.ndarray) -> cl.Buffer:
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)


def read(buffer: cl.Buffer, like: np.ndarray, after: c_void_p) -> np.ndarray:
    host = np.empty_like(like)
    cl.enqueue_copy(queue, host, buffer, wait_for=[cl.Event.from_int_ptr(after.value, retain=False)])
    return host


def in_threads(work: Callable[[int], None]) -> None:
    """ctypes lets go of the interpreter's lock during a call, so the calls do run side by side."""
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(THREADS)))


class Library(unittest.TestCase):
    def test_version(self) -> None:
        self.assertEqual(kiln.kiln_version().decode(), sys.argv[2])

    def test_scalars_pass_by_value(self) -> None:
        a = np.arange(36, dtype=np.float32).reshape(6, 6)
        left, result, done = on_device(a), on_device(a), c_void_p()
        shape = (FLOAT, ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, 6, 6, 6)
        factors = (left.int_ptr, 0, 6) * 2
        check(kiln.kiln_gemm(handle, *shape, Scalar(2), *factors, Scalar(0), result.int_ptr, 0, 6, 0, None, done))
        np.testing.assert_array_equal(read(result, a, done), 2 * a @ a)

    def test_threads_share_a_handle_and_its_scratch_memory(self) -> None:
        def work(seed: int) -> None:
            random = np.random.default_rng(seed)
            for _ in range(25):
                x = random.integers(-99, 99, 300, dtype=np.int32)
                buffer, done = on_device(x), c_void_p()
                vector = (buffer.int_ptr, 0, 1)
                check(kiln.kiln_sort(handle, INT32, ASCENDING, x.size, *vector, 0, None, None))
                check(kiln.kiln_scan(handle, INT32, INCLUSIVE, x.size, *vector, *vector, 0, None, done))
                np.testing.assert_array_equal(read(buffer, x, done), np.sort(x).cumsum())

        in_threads(work)

    def test_threads_share_a_plan(self) -> None:
        plan = c_void_p()
        check(kiln.kiln_fft_create(handle, FLOAT, FORWARD, SCALE_INVERSE, 1, c_size_t(4), plan))

        def work(seed: int) -> None:
            random = np.random.default_rng(seed)
            for _ in range(25):
                x = random.random(9, dtype=np.float32)
                expected = np.fft.rfft(x[1:].reshape(2, 4)).astype(np.complex64)
                signal, spectrum, done = on_device(x), on_device(np.zeros_like(expected)), c_void_p()
                check(kiln.kiln_fft(plan, 2, signal.int_ptr, 1, None, spectrum.int_ptr, 0, None, 0, None, done))
                np.testing.assert_allclose(read(spectrum, expected, done), expected, atol=1e-5)

        in_threads(work)
        kiln.kiln_fft_destroy(plan)

    def test_each_thread_has_its_own_message(self) -> None:
        all_have_failed = threading.Barrier(THREADS, timeout=60)

        def work(order: int) -> None:
            status = kiln.kiln_sort(handle, INT32, order, 0, None, 0, 1, 0, None, None)
            all_have_failed.wait()
            self.assertEqual(status, 1)
            self.assertIn(f"kiln_sort: argument 'order' is {order},", kiln.kiln_message().decode())

        in_threads(work)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
