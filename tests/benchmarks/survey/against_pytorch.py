#!/usr/bin/env python3
"""Times the statements of `kiln_bench --survey --json` in PyTorch, and prints that JSON with the ratios."""

import argparse
import json
import math
import multiprocessing
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import torch

Shape = dict[str, Any]
Function = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


def laplacian(u: torch.Tensor) -> torch.Tensor:
    padded = torch.nn.functional.pad(u[None], (1, 1) * u.dim(), mode="replicate")[0]
    total = -2.0 * u.dim() * u
    for moved in range(u.dim()):
        for start in (0, 2):
            starts = [start if d == moved else 1 for d in range(u.dim())]
            total = total + padded[tuple(slice(s, s + n) for s, n in zip(starts, u.shape, strict=True))]
    return total


def layer_norm(x: torch.Tensor, weights: torch.Tensor, axis: int) -> torch.Tensor:
    scale, shift = weights.unbind()
    if axis == 1:
        return torch.nn.functional.layer_norm(x, scale.shape, scale, shift)
    variance, mean = torch.var_mean(x, 0, correction=0, keepdim=True)
    return (x - mean) * torch.rsqrt(variance + 1e-5) * scale[:, None] + shift[:, None]


def inputs(shape: Shape) -> tuple[torch.Tensor, torch.Tensor]:
    extents = shape["extents"]
    if shape["class"] == "distances":
        return torch.rand(extents[0], extents[2], device="cuda"), torch.rand(extents[1], extents[2], device="cuda")
    if shape["family"] == "reductions":
        return torch.rand(*extents, device="cuda"), torch.rand(2, extents[shape["axis"]], device="cuda")
    kind = {"half": torch.half, "bytes": torch.uint8}.get(shape["class"], torch.float)
    return (100 * torch.rand(*extents, device="cuda")).to(kind), (100 * torch.rand(*extents, device="cuda")).to(kind)


def contenders(shape: Shape) -> list[Callable[[], torch.Tensor]]:
    """The statement compiled for this shape alone, and for a reduction also eager. Each has run once."""
    x, y = inputs(shape)
    functions: dict[str, Function] = {
        "half": lambda a, b: 1.5 * a + b,
        "bytes": lambda a, b: ((a.int() + b.int()) >> 1).byte(),
        "random normals": lambda a, _: torch.randn_like(a),
        "2-D stencil": lambda a, _: laplacian(a),
        "3-D stencil": lambda a, _: laplacian(a),
        "permutation": lambda a, _: a.permute(shape["order"]).contiguous(),
        "softmax": lambda a, _: torch.softmax(a, shape["axis"]),
        "layer norm": lambda a, b: layer_norm(a, b, shape["axis"]),
        "log-sum-exp": lambda a, _: torch.logsumexp(a, shape["axis"]),
        "axis sums": lambda a, _: a.sum(shape["axis"]),
        "distances": lambda a, b: (a[:, None] - b[None]).square().sum(2).sqrt(),
    }
    function = functions[shape["class"]]
    torch.compiler.reset()
    chosen: list[Function] = [torch.compile(function, dynamic=False, fullgraph=True)]
    if shape["family"] == "reductions":
        chosen.append(torch.cdist if shape["class"] == "distances" else function)
    for each in chosen:
        each(x, y)
    return [partial(each, x, y) for each in chosen]


def fill_cache(shape: Shape) -> None:
    contenders(shape)


def seconds_of(call: Callable[[], torch.Tensor]) -> float:
    """As in the survey, each call is a launch on the host's clock. A graph spares it PyTorch's checks."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    best, calls = math.inf, 1
    for _ in range(11):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            graph.replay()
        torch.cuda.synchronize()
        best = min(best, (time.perf_counter() - start) / calls)
        calls = min(int(0.005 / best) + 1, 500)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path, help="the survey's output, from the same NVIDIA GPU")
    parser.add_argument("--jobs", type=int, default=8, help="the processes that compile")
    options = parser.parse_args()
    survey = json.loads(options.survey.read_text())
    shapes = [shape for shape in survey["shapes"] if shape["family"] in ("statements", "reductions")]
    if not shapes:
        sys.exit(f"{options.survey} has no statements or reductions; run the survey with no filter")
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        pool.map(fill_cache, shapes, chunksize=1)
    for shape in shapes:
        shape["pytorch_seconds"] = min(seconds_of(call) for call in contenders(shape))
        shape["pytorch_ratio"] = shape["pytorch_seconds"] / shape["seconds"]
    for family in survey["families"]:
        if ratios := [shape["pytorch_ratio"] for shape in shapes if shape["family"] == family["family"]]:
            family.update(pytorch=torch.__version__, pytorch_mean=geometric_mean(ratios), pytorch_worst=min(ratios))
    print(json.dumps(survey, indent=2))


if __name__ == "__main__":
    main()
