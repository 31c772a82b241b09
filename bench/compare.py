"""Measures compare on the case studies, check's errors on real timings, and compare's cost."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from harness import ROOT, argument_parser, measure, print_table, typical

# The compiler's words, the sweep's option for 1 and 2 cores, and the launcher for 2.
STUDIES: dict[str, tuple[list[str], str, list[str]]] = {
    "atoms": (["gfortran", "-fopenmp", "atoms/atoms.F90"], "--threads", []),
    "etching": (["mpifort", "etching/etch.F90"], "--ranks", ["mpirun", "-n", "2"]),
}
PARTS = [*STUDIES, "multiply", "alarms", "slowdown", "cost"]


class Bench:
    def __init__(self, build: Path, folder: Path, repeats: int):
        self.build = build
        self.folder = folder
        self.repeats = repeats
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")

    def compile(self, words: list[str], output: str, *flags: str) -> None:
        *command, source = words
        measure(
            [*command, "-g", "-O2", *flags, ROOT / "examples" / source, "-o", output], self.folder
        )

    def parallax(self, command: str, *arguments: object) -> Any:
        words = [str(self.build / "bin/parallax"), command, "--json", *map(str, arguments)]
        result = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        if result.returncode not in (0, 3):
            raise RuntimeError(result.stderr)
        return json.loads(result.stdout)

    def sweep(self, repeats: int, *arguments: object) -> Any:
        return self.parallax("sweep", "--force", "-o", "out", "--repeats", repeats, *arguments)

    def unrecorded_saving(self, first: list[str], second: list[str], threads: int) -> float:
        """By the program's own clock, in turn."""
        env = {"OMP_NUM_THREADS": str(threads)}
        times = [
            [float(measure(each, self.folder, env).output.split()[-1]) for each in (first, second)]
            for _ in range(self.repeats)
        ]
        return statistics.median(a for a, _ in times) - statistics.median(b for _, b in times)

    def study(self, name: str) -> None:
        compiler, option, launcher = STUDIES[name]
        self.compile(compiler, "first")
        self.compile(compiler, "tuned", "-DTUNED")
        print_causes(self.sweep(self.repeats, option, "1,2", "--", "./first"))
        tuning = self.sweep(self.repeats, option, 2, "--set", "v=first,tuned", "--", "./{v}")
        print_causes(tuning)
        saved = self.unrecorded_saving([*launcher, "./first"], [*launcher, "./tuned"], 2)
        print_account(tuning, saved)

    def multiply(self) -> None:
        self.compile(["gcc", "-fopenmp", "multiply/multiply.c"], "multiply")
        methods = ["--set", "method=loops,strassen", "--", "./multiply", "{method}"]
        result = self.sweep(self.repeats, "--threads", 2, *methods)
        print_causes(result)
        print([f"{run['peak_memory'] / 2**20:.0f} MiB" for run in result["runs"]])
        saved = self.unrecorded_saving(["./multiply", "loops"], ["./multiply", "strassen"], 2)
        print_account(result, saved)

    def check(self, trials: int, repeats: int, steps: int) -> None:
        """Ten steps of a program against `steps` of a copy of it."""
        self.compile(STUDIES["atoms"][0], "atoms", "-DTUNED")
        outcomes = []
        for _ in range(trials):
            self.sweep(repeats, "--threads", 1, "--size", f"010,{steps}", "--", "./atoms", "{n}")
            sides = [f"out/threads-1_n-{size}" for size in ("010", steps)]
            outcomes.append(self.parallax("check", *sides)["outcome"])
        kinds = ["regressed", "too_noisy", "passed", "improved"]
        print_table(["Steps", "Repeats", *kinds], [[steps, repeats, *map(outcomes.count, kinds)]])

    def cost(self, corpus: Path) -> None:
        sets = {
            name: sorted((corpus / "paraver" / name).glob("*.prv.gz"))
            for name in ("epoch-mpi-1to16", "imagemagick-omp-1to8")
        }
        for ranks in (2, 64):
            path = self.folder / f"{ranks}.plx"
            measure([self.build / "bench/diagnosis_run", path, ranks, 3_000_000])
            sets.setdefault("2 and 64 ranks, 3,000,000 calls each", []).append(path)
        program = self.build / "bin/parallax"
        rows = []
        for name, runs in sets.items():
            if not runs:
                continue
            measure([program, "compare", *runs])
            compared, reported = [], []
            for _ in range(self.repeats):
                compared.append(measure([program, "compare", *runs]))
                reported.append(sum(measure([program, "report", run]).seconds for run in runs))
            own, each = typical(compared), statistics.median(reported)
            figures = [f"{own.seconds:.3f} s", f"{each:.3f} s", f"{own.seconds / each:.2f}"]
            rows.append([name, *figures, f"{own.peak_mib:.0f} MiB"])
        print_table(["Runs", "compare", "report on each", "Ratio", "Peak memory"], rows)


def print_causes(comparison: Any) -> None:
    print(comparison["verdict"])
    rows = []
    for cause in comparison["causes"]:
        if abs(cause["gain_s"]) > 0.03 * abs(comparison["lost_s"]):
            places = dict.fromkeys(str(each["function"]) for each in cause["regions"][:3])
            rows.append([f"`{cause['kind']}`", f"{cause['gain_s']:+.3f} s", ", ".join(places)])
    print_table(["Cause", "Time", "In"], rows)


def print_account(comparison: Any, saved: float) -> None:
    """Counts only what is put down to a place in the code: all causes add up by design."""
    placed = -sum(region["lost_s"] for region in comparison["regions"])
    figures = [f"{time:.3f} s" for time in (placed, -comparison["lost_s"], saved)]
    header = ["Saving put down to regions", "Saved when recorded", "Saved unrecorded", "Error"]
    print_table(header, [[*figures, f"{placed / saved - 1:+.1%}"]])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared/traces")
    options = parser.parse_args()
    for part in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.build_dir.resolve(), Path(scratch), options.repeats)
            if part in STUDIES:
                bench.study(part)
            elif part == "multiply":
                bench.multiply()
            elif part == "alarms":
                bench.check(trials=20, repeats=options.repeats, steps=10)
            elif part == "slowdown":
                bench.check(trials=5, repeats=4 * options.repeats, steps=11)
            else:
                bench.cost(options.corpus)


if __name__ == "__main__":
    main()
