#!/usr/bin/env python3
"""Compiles the algorithms' default kernels for AMD's and Intel's GPUs, and fails if one spills registers."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

AMD_CHIPS = ["gfx90a", "gfx1100"]
INTEL_CHIPS = ["tgllp", "acm-g10", "pvc"]


@dataclass(frozen=True)
class Usage:
    spilled_registers: int
    occupancy: str


def run(command: list[str | Path], folder: Path) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout + result.stderr


def number_after(label: str, text: str) -> int:
    found = re.search(rf"{label}:? *(\d+)", text)
    if not found:
        sys.exit(f"the compiler's output has no '{label}'")
    return int(found[1])


def compile_for_amd(clang: str, device_libs: Path, chip: str, kernel: Path) -> Usage:
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={chip}", f"--rocm-device-lib-path={device_libs}"]
    run([clang, "-cl-std=CL2.0", *target, "-O3", "-S", kernel, "-o", "out.s"], kernel.parent)
    text = (kernel.parent / "out.s").read_text()
    registers, waves = number_after(r"\.vgpr_count", text), number_after("Occupancy", text)
    spilled = number_after("vgpr_spill_count", text) + number_after("sgpr_spill_count", text)
    return Usage(spilled, f"{registers} registers, {waves} waves")


def compile_for_intel(ocloc: str, chip: str, kernel: Path) -> Usage:
    output = ["--format", "zebin", "-output", "out", "-output_no_suffix"]
    log = run([ocloc, "compile", "-file", kernel, "-device", chip, "-options", "-cl-std=CL2.0", *output], kernel.parent)
    text = (kernel.parent / "out").read_text(errors="replace")  # The binary describes its kernel in YAML.
    spilled = number_after("spilled around", log) if "spilled" in log else 0
    return Usage(spilled, f"SIMD{number_after('simd_size', text)}")


def count_spilling(program: Path, chip: str, pattern: str, compile_for: Callable[[str, Path], Usage]) -> int:
    """Prints a line for each distinct kernel whose name matches."""
    usages: dict[str, Usage] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run([program, chip], folder)
        for kernel in sorted(folder.glob("*.cl")):
            source = kernel.read_text()
            if source not in usages and re.search(pattern, kernel.stem):
                usage = usages[source] = compile_for(chip, kernel)
                spills = f", SPILLS {usage.spilled_registers}" if usage.spilled_registers else ""
                print(f"{chip:8} {kernel.stem:40} {usage.occupancy}{spills}", flush=True)
    if not usages:
        sys.exit(f"no kernel for {chip} matches {pattern!r}")
    spilling = sum(usage.spilled_registers != 0 for usage in usages.values())
    print(f"{chip}: {spilling} of {len(usages)} kernels spill")
    return spilling


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder in which the target default_kernels is built")
    parser.add_argument("--device-libs", type=Path, help="for AMD: amdgcn/bitcode, of conda-forge's rocm-device-libs")
    parser.add_argument("--clang", default="clang-19", help="for AMD: a Clang no older than those libraries' LLVM")
    parser.add_argument("--ocloc", help="for Intel: the program ocloc, of Debian's intel-opencl-icd")
    parser.add_argument("--chips", default="", help="a regular expression for the chips' names")
    parser.add_argument("--kernels", default="", help="a regular expression for the kernels' names")
    options = parser.parse_args()

    compilers: dict[str, Callable[[str, Path], Usage]] = {}
    if options.device_libs:
        compilers |= dict.fromkeys(AMD_CHIPS, partial(compile_for_amd, options.clang, options.device_libs.resolve()))
    if options.ocloc:
        compilers |= dict.fromkeys(INTEL_CHIPS, partial(compile_for_intel, options.ocloc))
    chips = [chip for chip in compilers if re.search(options.chips, chip)]
    if not chips:
        parser.error("there is no chip to compile for; give --device-libs or --ocloc")
    program = options.build.resolve() / "tests" / "default_kernels"
    return int(sum(count_spilling(program, chip, options.kernels, compilers[chip]) for chip in chips) != 0)


if __name__ == "__main__":
    sys.exit(main())
