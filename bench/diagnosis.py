#!/usr/bin/env python3
"""Times the whole report beside `otf2-print --silent`, and checks the examples' gains."""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from harness import ROOT, argument_parser, measure, mpirun, print_table, typical

# Ranks and MPI calls, for bench/diagnosis_run.cpp.
RUNS = {
    "small": (4, 25_000),
    "pair": (2, 10_000_000),
    "node": (64, 10_000_000),
    "wide": (1024, 10_000_000),
    "huge": (16, 100_000_000),
}
# Threads and rows, for bench/openmp_run.cpp.
TEAM_RUNS = {"team": (2, 10_000_000), "socket": (64, 10_000_000), "long": (16, 100_000_000)}
EXAMPLES = "imbalance wavefront serial_chain small_messages large_transfers serial_io".split()
OPENMP_EXAMPLES = [
    f"{compiler}:{name}.c"
    for name in ["triangle", "serial_section", "hot_critical", "small_regions"]
    for compiler in ["gcc", "clang"]
] + ["gfortran:triangle.f90"]


def time_report(name: str, build: Path, folder: Path, repeats: int, peer: bool) -> list[str]:
    ranks, calls = (RUNS | TEAM_RUNS)[name]
    parallax, run = build / "bin/parallax", folder / "run.plx"
    generator = "diagnosis_run" if name in RUNS else "openmp_run"
    measure([build / "bench" / generator, run, ranks, calls])
    if peer:
        measure([parallax, "export", run, "--to", "otf2", "-o", folder / "archive"])
    reports, readings = [], []
    for _ in range(repeats):
        reports.append(measure([parallax, "report", run]))
        if peer:
            readings.append(measure(["otf2-print", "--silent", next(folder.glob("*/*.otf2"))]))
    ours = typical(reports)
    row = [str(ranks), f"{calls:,}", f"{ours.seconds:.3f} s", f"{calls / ours.seconds / 1e6:.1f}"]
    row.append(f"{ours.peak_mib:.0f} MiB")
    if not peer:
        return [*row, "", ""]
    theirs = typical(readings).seconds
    return [*row, f"{theirs:.3f} s", f"{ours.seconds / theirs:.2f}x"]


def check_example(name: str, build: Path, folder: Path, repeats: int) -> list[str]:
    parallax = build / "bin/parallax"
    if name in OPENMP_EXAMPLES:
        compiler, file = name.split(":")
        compiling = [compiler, "-fopenmp", ROOT / "examples/openmp" / file]
        launcher = ["env", "OMP_NUM_THREADS=2", "OMP_PROC_BIND=true"]
    else:
        compiling = ["mpicc.openmpi", ROOT / f"examples/{name}.c"]
        launcher = mpirun("openmpi", 2)
    measure([*compiling, "-g", "-O2", "-o", "example"], folder)

    def record(*arguments: str) -> Any:
        job = [*launcher, "./example", *arguments]
        measure([parallax, "record", "--force", "-o", "run", "--", *job], folder)
        return json.loads(measure([parallax, "report", "--json", "run"], folder).output)

    pairs = [(record(), record("cured")) for _ in range(repeats)]
    firsts = [ill["findings"][0] for ill, _ in pairs]
    gain = statistics.median(first["gain_s"] for first in firsts)
    saved = statistics.median(a["run"]["elapsed_s"] - b["run"]["elapsed_s"] for a, b in pairs)
    left = statistics.median(
        max((each["gain_s"] for each in twin["findings"]), default=0) / twin["run"]["elapsed_s"]
        for _, twin in pairs
    )
    found = ", ".join(sorted({f"`{first['kind']}`, line {first['line']}" for first in firsts}))
    return [name, found, f"{gain:.3f} s", f"{saved:.3f} s", f"{gain/saved-1:+.1%}", f"{left:.1%}"]


def main() -> None:
    parser = argument_parser(__doc__)
    names = [*RUNS, *TEAM_RUNS, *EXAMPLES, *OPENMP_EXAMPLES]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--no-peer", action="store_true", help="skip the export and otf2-print")
    options = parser.parse_args()
    build = options.build_dir.resolve()
    speeds, gains = [], []
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            if name in RUNS | TEAM_RUNS:
                peer = not options.no_peer
                speeds.append(time_report(name, build, Path(scratch), options.repeats, peer))
            else:
                gains.append(check_example(name, build, Path(scratch), options.repeats))
    if speeds:
        header = [
            "Ranks or threads",
            "Calls",
            "Report",
            "Million calls/s",
            "Peak memory",
            "otf2-print",
        ]
        print_table([*header, "Ratio"], speeds)
    if gains:
        header = ["Example", "First finding", "Its gain", "The twin saves", "Error"]
        print_table([*header, "Largest finding in the twin"], gains)


if __name__ == "__main__":
    main()
