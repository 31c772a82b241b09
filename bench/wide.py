#!/usr/bin/env python3
"""Times every command on each kind of input, and on one ten times as large."""

import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness import (
    Measurement,
    argument_parser,
    cpu_seconds_of_children,
    measure,
    print_table,
    size_of,
)
from wide_inputs import KINDS, Kind

GROWTH, ALLOWED_GROWTH = 10, 12
OPEN_FILES = 256
# The larger input's ranks and steps, and which of the two the smaller has a tenth of.
PARTS = {
    "calls": (16, 10_000, "steps"),
    "ranks": (4000, 30, "ranks"),
    "many": (65_536, 3, "ranks"),
}
# A step of these has more in it, so they get fewer.
STEP_SHARES = {"hybrid": 1 / 3, "paraver": 1 / 2}

# RUN is the input, HALF the same on half the ranks, and OUT a file to write.
OF_ANY_INPUT = [
    "report RUN",
    "report RUN --json",
    "report RUN --html OUT",
    "profile RUN --sites --json",
    "profile RUN --tree",
    "export RUN --to parallax -o OUT",
    "compare HALF RUN",
    "check RUN RUN",
    "model HALF RUN",
]
OF_TIMELINES = [
    "table RUN time_by_rank,call",
    "table RUN sent_by_rank,partner --format csv",
    "table RUN time_by_parallelism",
    "table RUN time_by_parallelism,call",
    "predict RUN --latency 1us --bandwidth 10GB/s",
    *(f"export RUN --to {format} -o OUT" for format in ("prv", "otf2", "perfetto", "csv")),
]
OF_RECORDINGS = ["profile RUN --lines", "profile RUN --folded", "seal RUN"]

# Stands in for a job: it links a recording's files into the new run, and notes how long that took.
JOB = """import os, sys, time
start = time.perf_counter(), time.process_time()
*_, id, _, folder = os.environ["OMPI_PARALLAX_RECORD"].split(",", 8)
for name in set(os.listdir(sys.argv[1])) - {"run.plx"}:
    os.link(f"{sys.argv[1]}/{name}", f"{folder}/{id}.{name}")
print(time.perf_counter() - start[0], time.process_time() - start[1], file=open("jobs", "a"))"""


@dataclass
class Cost:
    seconds: float
    peak_mib: float
    output_bytes: int


class Case:
    """One input. All commands but the first start with the cache that the first has left."""

    def __init__(self, kind: Kind, build: Path, folder: Path, ranks: int, steps: int) -> None:
        self.kind, self.folder, self.parallax = kind, folder, build / "bin/parallax"
        folder.mkdir()
        self.run = kind.write(build, folder / "run", ranks, steps)
        self.half = kind.write(build, folder / "half", ranks // 2, steps)
        self.work = folder / "work"
        self.env = {"XDG_CACHE_HOME": str(self.work / "cache")}
        for run in (self.run, self.half):
            measure([self.parallax, "profile", run], env={"XDG_CACHE_HOME": str(folder / "cache")})
        (folder / "cache").mkdir(exist_ok=True)

    def commands(self) -> dict[str, Callable[[], Measurement]]:
        lines = OF_ANY_INPUT + OF_TIMELINES * self.kind.has_timeline
        lines += OF_RECORDINGS * self.kind.is_recording
        commands = {"`profile`, first opening": self.first_opening}
        for line in lines:
            name = re.sub(r" (RUN|HALF|(-o )?OUT|--latency.*|--format csv)", "", line)
            commands[f"`{name.replace('_', ' ')}`"] = partial(self.command, line)
        commands["`view`, first picture"] = partial(self.view, [])
        commands["`view`, all panels"] = partial(self.view, ["overview", "summary", "tree"])
        if self.kind.is_recording:
            commands["`record`, after the job"] = partial(self.record, "record", self.run)
            sweep = f"sweep --repeats 1 --set of={self.half.name},{self.run.name}"
            commands["`sweep`, after the jobs"] = partial(self.record, sweep, self.folder / "{of}")
        return commands

    def cost(self, command: Callable[[], Measurement], by_cpu: bool) -> Cost:
        (self.work / "out").mkdir(parents=True)
        shutil.copytree(self.folder / "cache", self.work / "cache", copy_function=os.link)
        try:
            result = command()
            written = len(result.output) + size_of(self.work / "out")
            return Cost(result.cpu_seconds if by_cpu else result.seconds, result.peak_mib, written)
        finally:
            shutil.rmtree(self.work)

    def command(self, line: str) -> Measurement:
        places = {"RUN": self.run, "HALF": self.half, "OUT": self.work / "out/file"}
        words = [places.get(word, word.replace("_", " ")) for word in line.split()]
        return measure([self.parallax, *words], env=self.env)

    def first_opening(self) -> Measurement:
        shutil.rmtree(self.work / "cache")
        return self.command("profile RUN")

    def record(self, line: str, run: Path) -> Measurement:
        job = ["env", "-u", "LD_PRELOAD", sys.executable, "-S", self.work / "job.py", run]
        (self.work / "job.py").write_text(JOB)
        command = [self.parallax, *line.split(), "-o", "run", "--", *job]
        result = measure(command, self.work, self.env)
        for times in (self.work / "jobs").read_text().splitlines():
            result.seconds -= float(times.split()[0])
            result.cpu_seconds -= float(times.split()[1])
        return result

    def view(self, panels: list[str]) -> Measurement:
        """Asks the server what the page would, without a browser."""
        start, cpu_start = time.perf_counter(), cpu_seconds_of_children()
        command: list[str | Path] = [self.parallax, "view", self.run, "--no-browser"]
        pipe, env = subprocess.PIPE, {**os.environ, **self.env}
        with subprocess.Popen(command, env=env, stdout=pipe, stderr=pipe, text=True) as server:
            try:
                url = server.stdout.readline().strip() if server.stdout else ""
                about = ask(url + "runs")
                tiles = first_tiles(json.loads(about)[0]) if self.kind.has_timeline else ["summary"]
                answers = about + "".join(ask(url + question) for question in tiles + panels)
                seconds = time.perf_counter() - start
                status = Path(f"/proc/{server.pid}/status").read_text()
            finally:
                server.kill()
        peak_mib = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
        return Measurement(seconds, peak_mib, answers, cpu_seconds_of_children() - cpu_start)


def ask(url: str) -> str:
    while True:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            if answer.status == 200:
                return str(answer.read().decode("latin-1"))
        time.sleep(0.005)


def first_tiles(run: Any) -> list[str]:
    """A screenful of rows, and the minimap of all."""
    begin, end = run["span"]
    shift = ((end - begin) // 1024).bit_length()
    bins = f"shift={shift}&first={begin >> shift}&count=1025"
    screenful = "_".join(map(str, range(min(run["threads"], 112))))
    return [f"tile?of=state&rows={rows}&{bins}" for rows in (screenful, f"0-{run['threads']}")]


def measure_kind(name: str, part: str, options: Any, scratch: Path) -> dict[str, list[Cost]]:
    """By command: its cost on the smaller and the larger input. Empty if it failed."""
    ranks, steps, grows = PARTS[part]
    ranks = options.ranks or ranks
    steps = max(1, round(steps * options.scale * STEP_SHARES.get(name, 1)))
    smaller = (round(ranks / GROWTH), steps) if grows == "ranks" else (ranks, steps // GROWTH)
    build = options.build_dir.resolve()
    cases = [
        Case(KINDS[name], build, scratch / label, *size)
        for label, size in (("smaller", smaller), ("larger", (ranks, steps)))
    ]
    costs: dict[str, list[Cost]] = {}
    for command in filter(re.compile(options.commands).search, cases[0].commands()):
        try:
            # The smaller input costs little and its times are noisy, so it gets more runs.
            costs[command] = [
                median([case.cost(case.commands()[command], options.cpu) for _ in range(repeats)])
                for case, repeats in zip(cases, (max(3, options.repeats), options.repeats))
            ]
        except (RuntimeError, OSError) as error:
            print(error, file=sys.stderr)
            costs[command] = []
        print(part, name, command, *map(cost_text, costs[command]), sep="  ", file=sys.stderr)
    return costs


def median(costs: list[Cost]) -> Cost:
    seconds = statistics.median(cost.seconds for cost in costs)
    return Cost(seconds, max(cost.peak_mib for cost in costs), costs[0].output_bytes)


def cost_text(cost: Cost) -> str:
    return f"{cost.seconds:.3f} s, {cost.peak_mib:.0f} MiB, {cost.output_bytes / 1e6:.2f} MB"


def time_cell(costs: list[Cost] | None) -> str:
    if not costs:
        return "" if costs is None else "fails"
    growth = costs[1].seconds / costs[0].seconds
    text = f"{costs[1].seconds:.2f} ({growth:.1f})"
    return f"**{text}**" if growth > ALLOWED_GROWTH else text


def print_part(part: str, kinds: dict[str, dict[str, list[Cost]]]) -> None:
    rows = []
    for command in dict.fromkeys(command for costs in kinds.values() for command in costs):
        pairs = [costs[command] for costs in kinds.values() if costs.get(command)]
        peak = max((large.peak_mib for _, large in pairs), default=0)
        rows.append(
            [command, *(time_cell(each.get(command)) for each in kinds.values()), f"{peak:.0f}"]
        )
    print_table([f"Growing in {PARTS[part][2]}", *kinds, "Peak MiB"], rows)
    pairs = [pair for costs in kinds.values() for pair in costs.values() if pair]
    if pairs:
        memory = max(large.peak_mib / small.peak_mib for small, large in pairs)
        output = max(large.output_bytes / max(1, small.output_bytes) for small, large in pairs)
        print(f"Memory grows at most {memory:.1f} times, and output {output:.1f} times.\n")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.set_defaults(repeats=1)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["calls", "ranks"])
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS, help="these inputs")
    parser.add_argument("--commands", default="", help="only those that match this pattern")
    parser.add_argument("--ranks", type=int, help="of the larger input")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the steps")
    parser.add_argument("--cpu", action="store_true", help="processor time, not elapsed time")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
    for part in options.parts:
        kinds = {}
        for name in options.only:
            with tempfile.TemporaryDirectory() as scratch:
                kinds[name] = measure_kind(name, part, options, Path(scratch))
        print_part(part, kinds)


if __name__ == "__main__":
    main()
