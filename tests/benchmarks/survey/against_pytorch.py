#!/usr/bin/env python3
"""Times the statements of `kiln_bench --survey --json` in compiled PyTorch, and prints that JSON with the ratios."""

import argparse
import json
import math
import multiprocessing
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import torch

Shape = dict[str, Any]


def laplacian(u: torch.Tensor) -> torch.Tensor:
    padded = torch.nn.functional.pad(u[None], (1, 1) * u.dim(), mode="replicate")[0]
    total = -2.0 * u.dim() * u
    for moved in range(u.dim()):
        for start in (0, 2):
            starts = [start if d == moved else 1 for d in range(u.dim())]
            total = total + padded[tuple(slice(s, s + n) for s, n in zip(starts, u.shape, strict=True))]
    return total


def statement(shape: Shape) -> Callable[[], torch.Tensor]:
    """Compiled for this shape alone, and run once."""
    types = {"half": torch.half, "bytes": torch.uint8}
    x, y = (100 * torch.rand(2, *shape["extents"], device="cuda")).to(types.get(shape["class"], torch.float)).unbind()
    x, y = x.clone(), y.clone()  # So that both are aligned.
    functions: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
        "half": lambda a, b: 1.5 * a + b,
        "bytes": lambda a, b: ((a.int() + b.int()) >> 1).byte(),
        "random normals": lambda a, _: torch.randn_like(a),
        "2-D stencil": lambda a, _: laplacian(a),
        "3-D stencil": lambda a, _: laplacian(a),
        "permutation": lambda a, _: a.permute(shape["order"]).contiguous(),
    }
    torch.compiler.reset()
    compiled = torch.compile(functions[shape["class"]], dynamic=False, fullgraph=True)
    compiled(x, y)
    return lambda: compiled(x, y)


def fill_cache(shape: Shape) -> None:
    statement(shape)


def seconds_of(call: Callable[[], torch.Tensor], calls: int = 200) -> float:
    """As in the survey, each call is a launch on the host's clock. A graph spares it PyTorch's checks."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    best = math.inf
    for _ in range(10):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            graph.replay()
        torch.cuda.synchronize()
        best = min(best, (time.perf_counter() - start) / calls)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path, help="the survey's output, from the same NVIDIA GPU")
    parser.add_argument("--jobs", type=int, default=8, help="the processes that compile")
    options = parser.parse_args()
    survey = json.loads(options.survey.read_text())
    shapes = [shape for shape in survey["shapes"] if shape["family"] == "statements"]
    if not shapes:
        sys.exit(f"{options.survey} has no statements; run the survey with --filter statements, or with no filter")
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        pool.map(fill_cache, shapes, chunksize=1)
    for shape in shapes:
        shape["pytorch_seconds"] = seconds_of(statement(shape))
        shape["pytorch_ratio"] = shape["pytorch_seconds"] / shape["seconds"]
    ratios = [shape["pytorch_ratio"] for shape in shapes]
    family = next(family for family in survey["families"] if family["family"] == "statements")
    family.update(pytorch=torch.__version__, pytorch_mean=geometric_mean(ratios), pytorch_worst=min(ratios))
    print(json.dumps(survey, indent=2))


if __name__ == "__main__":
    main()
