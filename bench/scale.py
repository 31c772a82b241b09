#!/usr/bin/env python3
"""Times the report on 65,536 ranks and on a billion calls, and on several MPI workers."""

import tempfile
from pathlib import Path

from harness import argument_parser, measure, print_table, size_of

# Ranks and MPI calls, for bench/diagnosis_run.cpp.
SIZES = {
    "wide": [(6_554, 3_000_000), (65_536, 30_000_000)],
    "both": [(800, 12_800_000), (8_000, 128_000_000)],
    "long": [(64, 100_000_000), (64, 1_000_000_000)],
}
SHARED = (8_192, 20_000_000)
WORKERS = [1, 2, 3, 5]


def generate(build: Path, folder: Path, ranks: int, calls: int) -> Path:
    run = folder / "run.plx"
    measure([build / "bench/diagnosis_run", run, ranks, calls])
    return run


def time_size(build: Path, ranks: int, calls: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        run = generate(build, Path(scratch), ranks, calls)
        report = measure([build / "bin/parallax", "report", run, "--cache-dir", scratch])
        row = [f"{ranks:,}", f"{calls:,}", f"{size_of(run) / 1e6:,.0f} MB"]
    return [*row, f"{report.seconds:.1f} s", f"{report.peak_mib:,.0f} MiB"]


def time_workers(build: Path) -> list[list[str]]:
    rows, reports = [], set()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run = generate(build, folder, *SHARED)
        for workers in WORKERS:
            metered = 'exec time --format=%M --output="$PMI_RANK.peak" "$@"'
            worker = ["sh", "-c", metered, "-", build / "bin/parallax", "report", "--json", run]
            job = measure(["mpirun.mpich", "-n", workers, *worker, "--cache-dir", "."], folder)
            peaks = [int((folder / f"{rank}.peak").read_text()) / 1024 for rank in range(workers)]
            others = f"{max(peaks[1:]):.0f} MiB" if workers > 1 else ""
            rows.append([str(workers), f"{job.seconds:.1f} s", f"{peaks[0]:.0f} MiB", others])
            reports.add(job.output)
    if len(reports) != 1:
        raise RuntimeError("the workers' reports differ")
    return rows


def main() -> None:
    parser = argument_parser(__doc__)
    names = [*SIZES, "workers"]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    build = options.build_dir.resolve()
    sizes = [size for name in options.only for size in SIZES.get(name, [])]
    if sizes:
        header = ["Ranks", "Calls", "Run", "Report", "Peak memory"]
        print_table(header, [time_size(build, *size) for size in sizes])
    if "workers" in options.only:
        print_table(["Workers", "Report", "The first", "Each other"], time_workers(build))


if __name__ == "__main__":
    main()
