#!/usr/bin/env python3
"""What recording costs, beside EZTrace: time per call, start and finish, memory, and size."""

import json
import re
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, Command, argument_parser, measure, mpirun, print_table, size_of

PROGRAMS = ROOT / "bench/programs"
LOOPS = ["Iprobe", "Sendrecv to self", "Irecv, Isend, Waitall"]
TURNS = 300_000
MELT = Path("/usr/share/lammps/examples/melt/in.melt")


class Bench:
    def __init__(self, parallax: Path, family: str, folder: Path, repeats: int) -> None:
        self.parallax = parallax
        self.family = family
        self.folder = folder
        self.repeats = repeats

    def build(self, name: str, compiler: str, source: str, *flags: str) -> Path:
        output = self.folder / name
        command = [f"{compiler}.{self.family}", "-O2", "-g", "-w", *flags, PROGRAMS / source]
        measure([*command, "-o", output], self.folder)
        return output

    def plain(self, job: Command) -> Command:
        return [*mpirun(self.family, 2), *job]

    def recorded(self, job: Command) -> Command:
        return [self.parallax, "record", "-o", "run", "--force", "--", *self.plain(job)]

    def eztraced(self, job: Command) -> Command:
        for old in self.folder.glob("*_trace"):
            shutil.rmtree(old)
        return self.plain(["eztrace", "-t", self.family, *job])

    def added(self, program: Path, *tools: Callable[[Command], Command]) -> list[list[float]]:
        """For each tool, what it adds to each figure: medians over interleaved rounds."""

        def figures(tool: Callable[[Command], Command]) -> list[float]:
            output = measure(tool([program, TURNS]), self.folder).output
            return [float(word) for word in output.split("figures")[1].splitlines()[0].split()]

        rounds = [[figures(tool) for tool in (self.plain, *tools)] for _ in range(self.repeats)]
        alone, *others = [[statistics.median(one) for one in zip(*runs)] for runs in zip(*rounds)]
        return [[value - base for value, base in zip(other, alone)] for other in others]

    def per_call(self) -> None:
        in_c = self.build("in_c", "mpicc", "call_loops.c")
        ours, theirs = self.added(in_c, self.recorded, self.eztraced)
        rows: list[list[object]] = [
            ["EZTrace, C", *(f"{ns:.0f}" for ns in theirs[:3])],
            [
                "Parallax, C",
                *(f"{a:.0f} ({a / b:.2f} of EZTrace)" for a, b in zip(ours, theirs[:3])),
            ],
        ]
        for binding, request in [("mpi", "integer"), ("mpi_f08", "type(MPI_Request)")]:
            flags = [f"-DBINDING={binding}", f"-DREQUEST={request}"]
            program = self.build(binding, "mpifort", "call_loops.F90", *flags)
            (fortran,) = self.added(program, self.recorded)
            cells = [f"{a:.0f} ({a / b:.2f} of C)" for a, b in zip(fortran, ours)]
            rows.append([f"Parallax, `use {binding}`", *cells])
        print_table([f"Added ns a call, {self.family}", *LOOPS], rows)
        print(f"Added memory a rank: {ours[3] / 1024:.1f} MiB (EZTrace {theirs[3] / 1024:.1f})\n")

    def start_and_finish(self) -> None:
        job = [self.build("in_c", "mpicc", "call_loops.c"), 1]
        gaps = [
            measure(self.recorded(job), self.folder).seconds
            - measure(self.plain(job), self.folder).seconds
            for _ in range(3 * self.repeats)
        ]
        low, median, high = (1000 * gap for gap in statistics.quantiles(gaps))
        print(
            f"Start and finish, {self.family}: {median:.0f} ms (quartiles {low:.0f}, {high:.0f})\n"
        )

    def size(self) -> None:
        script = MELT.read_text().replace("0 10 0 10 0 10", "0 4 0 4 0 4")
        (self.folder / "in.melt").write_text(re.sub(r"run\s+250", "run 20000", script))
        job = ["lmp", "-in", "in.melt", "-log", "none", "-screen", "none"]
        measure(self.recorded(job), self.folder)
        measure(self.eztraced(job), self.folder)
        report = json.loads(measure([self.parallax, "report", "run", "--json"], self.folder).output)
        calls = sum(call["count"] for call in report["mpi_calls"])
        sizes = [size_of(self.folder / name) / calls for name in ("run", "lmp_trace")]
        print_table(
            ["LAMMPS melt, 256 atoms, 20,000 steps", "Parallax", "EZTrace"],
            [[f"Bytes for each of {calls:,} calls", *(f"{size:.2f}" for size in sizes)]],
        )


def main() -> None:
    parser = argument_parser(__doc__)
    parts = ["per_call", "start_and_finish", "size"]
    parser.add_argument("--mpi", choices=["openmpi", "mpich"], action="append")
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    parallax = arguments.build_dir.resolve() / "bin/parallax"
    for family in arguments.mpi or ["openmpi", "mpich"]:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(parallax, family, Path(folder), arguments.repeats)
            for part in arguments.only or parts:
                # Debian's LAMMPS is built for Open MPI.
                if part != "size" or family == "openmpi":
                    getattr(bench, part)()


if __name__ == "__main__":
    main()
