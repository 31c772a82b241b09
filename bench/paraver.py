#!/usr/bin/env python3
"""Times the first and the second opening of large Paraver traces, beside a plain count of lines."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import Measurement, argument_parser, measure, print_table, typical

SHAPES = {
    "plain": (2, "plain"),
    "counters": (16, "counters"),
    "wide": (4096, "plain"),
    "gzip": (2, "plain"),
}


def generate(build_dir: Path, folder: Path, shape: str, megabytes: int) -> Path:
    trace = folder / f"{shape}-{megabytes}.prv"
    packed = trace.with_suffix(".prv.gz")
    if not trace.exists():
        ranks, kind = SHAPES[shape]
        measure([build_dir / "bench/paraver_trace", trace.with_suffix(""), ranks, megabytes, kind])
    if shape == "gzip" and not packed.exists():
        subprocess.run(["gzip", "--fast", "--keep", trace], check=True)
    return packed if shape == "gzip" else trace


def time_trace(build_dir: Path, trace: Path, command: str, repeats: int) -> list[object]:
    cache = trace.with_name("cache")
    opening: list[object] = [build_dir / "bin/parallax", command, "--cache-dir", cache, trace]
    text = trace.with_suffix("") if trace.suffix == ".gz" else trace
    measure(["wc", "-l", trace])  # into the page cache
    counting = measure(["gzip", "--test", trace] if text != trace else ["wc", "-l", trace])
    firsts: list[Measurement] = []
    for _ in range(repeats):
        shutil.rmtree(cache, ignore_errors=True)
        firsts.append(measure(opening))
    first, second = typical(firsts), measure(opening)
    shutil.rmtree(cache)
    return [
        trace.name,
        f"{first.seconds:.2f}",
        f"{text.stat().st_size / 1e6 / first.seconds:.0f}",
        f"{first.peak_mib:.0f}",
        f"{second.seconds:.2f}",
        f"{counting.seconds:.2f}",
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--command", default="report")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the traces for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        rows = []
        for shape in options.shapes:
            folder = options.keep or Path(temporary)
            trace = generate(options.build_dir, folder, shape, options.megabytes)
            rows.append(time_trace(options.build_dir, trace, options.command, options.repeats))
    print_table(["Trace", "First (s)", "MB/s", "Peak (MiB)", "Second (s)", "Reading (s)"], rows)


if __name__ == "__main__":
    main()
