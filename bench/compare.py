#!/usr/bin/env python3
"""Times the kernels under Clarify and its peers, side by side, and compares their checksums.

Prints a Markdown table. Drivers take turns kernel by kernel, with their caches off, and the best round counts.
Exits with 1 if a driver fails or the checksums differ.
"""

import argparse
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
NO_CACHES = {"CLARIFY_CACHE": "off", "POCL_KERNEL_CACHE": "0", "CUDA_CACHE_DISABLE": "1"}


class Timing(NamedTuple):
    first_result: float
    launch: float
    checksum: float


class Row(NamedTuple):
    kernel: str
    floor: float
    timings: dict[str, Timing]

    def agrees(self) -> bool:
        sums = [timing.checksum for timing in self.timings.values()]
        return math.isclose(min(sums), max(sums), rel_tol=1e-4)


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=os.environ | NO_CACHES).stdout


def header(kernel: Path, key: str) -> list[str]:
    line: str = re.findall(rf"^// {key}: (.*)$", kernel.read_text(), re.MULTILINE)[0]
    return line.split()


def floor(kernel: Path, machine: Path, peak: float) -> float:
    """The longer of the times to move its buffers once, and to do its operations at the machine's peak."""
    size, _, *arguments = header(kernel, "large")
    read = written = 0
    for kind, *numbers in (argument.split(":") for argument in arguments if not argument.startswith("=")):
        count = 4 * int(numbers[0]) * (4 * int(numbers[1]) if kind == "i" else 1)
        read, written = (read, written + count) if kind.isupper() else (read + count, written)
    operations = math.prod(map(int, size.split("x"))) * int(header(kernel, "operations")[0])
    return max(float(output(machine, str(read), str(written))), operations / peak)


def best_timings(kernel: Path, timer: Path, drivers: dict[str, list[str]], rounds: int) -> dict[str, Timing]:
    runs: dict[str, list[Timing]] = {name: [] for name in drivers}
    for _ in range(rounds):
        for name, command in drivers.items():
            runs[name].append(Timing(*map(float, output(*command, timer, "large", kernel).split()[-3:])))
    return {name: Timing(*map(min, zip(*own, strict=True))) for name, own in runs.items()}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_means(rows: list[Row]) -> None:
    ours, *_ = names = list(rows[0].timings)
    for title, field in [("Launch time", "launch"), ("Source to first result", "first_result")]:
        times = {name: geometric_mean(getattr(row.timings[name], field) for row in rows) for name in names}
        ratios = (f"{times[name] / times[ours]:.2f}" for name in names)
        print_row(f"**{title}**, over the first column's (geometric mean)", *ratios, "")


def draw(rows: list[Row], path: Path) -> None:
    from matplotlib import rc_context  # Only a chart needs it.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 0.3 * len(rows) + 1.2), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip(rows[0].timings, "osD^vP*X", strict=False):
        ratios = [row.timings[name].launch / row.floor for row in rows]
        axes.scatter(ratios, [row.kernel for row in rows], label=name, marker=marker, zorder=2)
    axes.set(xscale="log", xlabel="Launch time over the machine's floor (less is better)")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peers", nargs="*", metavar="NAME=COMMAND", help="a prefix that selects another driver")
    parser.add_argument("--clarify", default=str(HERE.parent / "target/release/clarify"), metavar="PATH")
    parser.add_argument("--checks", nargs="+", default=["none", "bounds", "all"], metavar="LIST")
    parser.add_argument("--kernels", nargs="+", type=Path, default=sorted(HERE.glob("kernels/*.cl")), metavar="FILE")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="needs matplotlib")
    args = parser.parse_args()
    drivers = {f"Clarify, {checks}": [args.clarify, "run", "--checks", checks, "--"] for checks in args.checks}
    drivers |= {name: shlex.split(command) for name, command in (peer.split("=", 1) for peer in args.peers)}

    rows = []
    print_row("Milliseconds a launch", *drivers, "Floor")
    print_row(*["---"] * (len(drivers) + 2))
    with tempfile.TemporaryDirectory() as scratch:
        timer, machine = Path(scratch, "clbench"), Path(scratch, "machine")
        output("cc", "-O2", "-o", timer, HERE / "clbench.c", "-lOpenCL")
        output("cc", "-O3", "-march=native", "-fopenmp", "-o", machine, HERE / "machine.c")
        # Other load only lowers the peak, which would raise the floor of every kernel.
        peak = max(float(output(machine)) for _ in range(5))
        for kernel in args.kernels:
            rows.append(
                Row(kernel.stem, floor(kernel, machine, peak), best_timings(kernel, timer, drivers, args.rounds))
            )
            name, least, timings = rows[-1]
            launches = (f"{timing.launch:.2f}" for timing in timings.values())
            print_row(name if rows[-1].agrees() else f"{name}: CHECKSUMS DIFFER", *launches, f"{least:.2f}")
    print_means(rows)
    if args.chart:
        draw(rows, args.chart)
    return int(not all(row.agrees() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
