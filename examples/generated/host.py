"""Runs a generated kernel from PyOpenCL, as its manifest describes it. Usage: host.py blas.json"""

import json
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

SCALARS = {"float": np.float32, "ulong": np.uint64}


def main(manifest: Path) -> int:
    facts = next(k for k in json.loads(manifest.read_text())["kernels"] if k["name"] == "saxpy")
    context = cl.Context([next(d for p in cl.get_platforms() for d in p.get_devices())])
    queue = cl.CommandQueue(context)
    source = (manifest.parent / facts["file"]).read_text()
    kernel = cl.Kernel(cl.Program(context, source).build(facts["build_options"]), facts["entry"])
    kernel.set_scalar_arg_dtypes([SCALARS[a["type"]] if a["kind"] == "value" else None for a in facts["arguments"]])

    x = np.arange(100, dtype=np.float32)
    device_x, device_y = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x) for _ in range(2))
    group = facts["local_size"][0]
    kernel(queue, (-(-x.size // group) * group,), (group,), device_y, 0, x.size, device_x, 2.0)
    y = np.empty_like(x)
    cl.enqueue_copy(queue, y, device_y)
    return 0 if np.array_equal(y, 3 * x) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
