#!/usr/bin/env python3
"""Times PyTorch's FlashAttention-2 and cuDNN on the shapes of examples/attention.cpp. Usage: LENGTH..."""

import itertools
import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


def teraflops(backend: SDPBackend, width: int, causal: bool, length: int) -> float:
    """The best of several calls on the device's clock. They are queued at once, so none waits for the host."""
    heads = max(16384 // length, 1) * (2048 // width)
    inputs = [torch.randn(1, heads, length, width, device="cuda", dtype=torch.half) for _ in range(3)]
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(9)]
    with sdpa_kernel(backend):
        for mark in marks:
            torch.nn.functional.scaled_dot_product_attention(*inputs, is_causal=causal)
            mark.record()
    marks[-1].synchronize()
    milliseconds: float = min(start.elapsed_time(end) for start, end in itertools.pairwise(marks))
    return (2 if causal else 4) * heads * length**2 * width / milliseconds * 1e-9


if __name__ == "__main__":
    for shape in itertools.product((64, 128), (False, True), map(int, sys.argv[1:] or ["4000"])):
        flash, cudnn = (teraflops(b, *shape) for b in (SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION))
        name = "{} wide, causal {}, length {}".format(*shape)
        print(f"{name}: FlashAttention-2 {flash:.0f}, cuDNN {cudnn:.0f} TFLOP/s")
