#!/usr/bin/env python3
"""What recording adds to an empty parallel loop of two threads, beside EZTrace."""

import shutil
import statistics
import tempfile
from pathlib import Path

from harness import ROOT, Command, argument_parser, measure, print_table

TURNS = 200_000
BOUND = {"OMP_PROC_BIND": "true"}


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    parallax = arguments.build_dir.resolve() / "bin/parallax"
    source = ROOT / "bench/programs/empty_loop.c"
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def loop_time(command: Command) -> float:
            for old in folder.glob("*_trace"):
                shutil.rmtree(old)
            output = measure(command, folder, BOUND).output
            return float(output.split("figures")[1].split()[0])

        for compiler, module in [("gcc", "openmp"), ("clang", "ompt")]:
            measure([compiler, "-O2", "-g", "-fopenmp", source, "-o", "loop"], folder)
            job: Command = ["./loop", TURNS]
            tools: list[Command] = [
                job,
                [parallax, "record", "-o", "run", "--force", "--", *job],
                ["eztrace", "-t", module, *job],
            ]
            rounds = [[loop_time(tool) for tool in tools] for _ in range(arguments.repeats)]
            alone = statistics.median(times[0] for times in rounds)
            ours, theirs = (
                statistics.median(times[tool] - times[0] for times in rounds) for tool in (1, 2)
            )
            rows.append([compiler, *(f"{ns:.0f}" for ns in (alone, ours, theirs))])
            rows[-1].append(f"{ours / theirs:.2f}")
    print_table(["Compiler", "Alone (ns)", "Parallax adds", "EZTrace adds", "Ratio"], rows)


if __name__ == "__main__":
    main()
