#!/usr/bin/env python3
"""Times the first opening of OTF2 archives beside `otf2-print --silent`, and the exports."""

import re
import shutil
import tempfile
from pathlib import Path

from harness import (
    Measurement,
    argument_parser,
    measure,
    mpirun,
    print_table,
    size_of,
    typical,
)

# Ranks, MPI calls and pattern, for bench/otf2_trace.cpp.
GENERATED = {
    "small": (4, 25_000, "melt"),
    "melt": (2, 5_000_000, "melt"),
    "halo": (64, 5_000_000, "halo"),
    "wide": (1000, 5_000_000, "halo"),
    "huge": (16, 100_000_000, "melt"),
}
MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def make_archive(name: str, build: Path, folder: Path) -> Path:
    if name in GENERATED:
        measure([build / "bench/otf2_trace", folder / "trace", *GENERATED[name]])
    else:
        script = re.sub(r"block .*", "block 0 4 0 4 0 4", MELT.read_text())
        (folder / "in.melt").write_text(re.sub(r"run\s+250", "run 100000", script))
        measure(
            [*mpirun("openmpi", 2), "eztrace", "-t", "openmpi", "lmp", "-in", "in.melt"], folder
        )
    return next(folder.glob("*/*.otf2"))


def time_opening(parallax: Path, anchor: Path, folder: Path, repeats: int) -> list[str]:
    cache = folder / "cache"
    runs: dict[str, list[Measurement]] = {"peer": [], "profile": [], "report": [], "again": []}
    for _ in range(repeats):
        runs["peer"].append(measure(["otf2-print", "--silent", anchor]))
        for command in ("profile", "report"):
            shutil.rmtree(cache, ignore_errors=True)
            runs[command].append(measure([parallax, command, anchor, "--cache-dir", cache]))
        runs["again"].append(measure([parallax, "profile", anchor, "--cache-dir", cache]))
    peer, profile, report, again = map(typical, runs.values())
    return [
        f"{size_of(anchor.parent) / 1e6:,.0f} MB",
        f"{peer.seconds:.3f} s",
        *(
            f"{ours.seconds:.3f} s ({ours.seconds / peer.seconds:.2f}x)"
            for ours in (report, profile)
        ),
        f"{again.seconds:.3f} s",
        f"{max(report.peak_mib, profile.peak_mib):.0f} MiB",
    ]


def time_exports(parallax: Path, anchor: Path, folder: Path, repeats: int) -> list[list[str]]:
    rows = []
    for format in ("parallax", "otf2", "perfetto", "csv"):
        output = folder / f"as-{format}"
        command = [parallax, "export", anchor, "--cache-dir", folder / "cache", "--force"]
        measure([parallax, "profile", anchor, "--cache-dir", folder / "cache"])
        cost = typical([measure([*command, "--to", format, "-o", output]) for _ in range(repeats)])
        size = f"{size_of(output) / 1e6:,.0f} MB"
        rows.append([format, f"{cost.seconds:.2f} s", size, f"{cost.peak_mib:.0f} MiB"])
    return rows


def main() -> None:
    parser = argument_parser(__doc__)
    names = [*GENERATED, "eztrace"]
    parser.add_argument(
        "--only", nargs="+", choices=[*names, "exports"], default=[*names, "exports"]
    )
    options = parser.parse_args()
    build = options.build_dir.resolve()
    parallax = build / "bin/parallax"
    rows = []
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            anchor = make_archive("melt" if name == "exports" else name, build, folder)
            if name == "exports":
                exports = time_exports(parallax, anchor, folder, options.repeats)
                print_table(["Export of melt", "Time", "Size", "Peak memory"], exports)
            else:
                rows.append([name, *time_opening(parallax, anchor, folder, options.repeats)])
    header = ["Archive", "Size", "otf2-print", "First report", "First profile", "Second profile"]
    print_table([*header, "Peak memory"], rows)


if __name__ == "__main__":
    main()
