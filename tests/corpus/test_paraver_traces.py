"""Extrae's real traces, against the figures of paramedir, BasicAnalysis and PyPOP."""

import csv
import gzip
from collections import Counter

import pytest
from pytest import approx

MADE_HERE = [
    "lammps-melt/melt1",
    "lammps-melt/melt2",
    "lammps-melt/melt4",
    "scalapack-lu/xdlu4",
    "hybrid-2x2/hybrid2x2",
]


@pytest.fixture
def traces(corpus):
    return corpus / "paraver"


def whole(parallax, trace):
    return parallax.json("report", "--window", "whole", trace)


def paramedir(stem, table):
    """The cells that are not 0, by thread and column."""
    head, *rows = stem.with_suffix(f".paramedir.{table}.txt").read_text().splitlines() or [""]
    return {
        (row.split("\t")[0], column): round(float(cell))
        for row in rows
        if row.startswith("THREAD")
        for column, cell in list(zip(head.split("\t"), row.split("\t")))[1:]
        if cell and float(cell)
    }


def summed(cells, key):
    sums = Counter()
    for (thread, column), value in cells.items():
        sums[key(thread, column)] += value
    return sums


def rank_of(thread):
    return int(thread.split(".")[1]) - 1


def records(trace):
    """States, single events and communications, without their processors."""
    found = Counter()
    for line in (gzip.open if trace.suffix == ".gz" else open)(trace, "rt"):
        kind, _, *fields = line.rstrip().split(":")
        if kind == "2":
            found.update((*fields[:4], *pair) for pair in zip(fields[4::2], fields[5::2]))
        elif kind in "13":
            rest = fields[6:] if kind == "3" else fields[5:]
            found[(kind, *fields[:5], *rest)] += 1
    return found


def test_every_trace_opens_with_every_message_matched(parallax, traces):
    files = sorted(traces.glob("*/*.prv*"))
    assert len(files) >= 23
    for trace in files:
        report = whole(parallax, trace)
        assert 0 < report["efficiency"]["parallel"] <= 1, trace
        assert report["messages"]["unmatched"] == 0, trace
        assert report["waits"]["polling_s"] is None, trace
        assert report["run"]["complete"], trace


@pytest.mark.parametrize(
    "folder, name",
    [
        ("epoch-mpi-1to16", "epoch_{}proc"),
        ("lammps-melt", "melt{}"),
        ("scalapack-lu", "xdlu{}"),
    ],
)
def test_efficiency_and_counters_are_the_published_ones(parallax, traces, folder, name):
    lines = (traces / folder / "modelfactors.csv").read_text().splitlines()
    table = {row[0]: row[1:] for row in csv.reader(lines, delimiter=";")}
    for column, ranks in enumerate(table["Number of processes"]):
        report = whole(parallax, traces / folder / f"{name.format(ranks)}.prv.gz")
        for key, row in [
            ("parallel", "Parallel efficiency"),
            ("load_balance", "Load balance"),
            ("communication", "Communication efficiency"),
        ]:
            assert 100 * report["efficiency"][key] == approx(float(table[row][column]), abs=1e-4)
        for key in ["instructions", "cycles"]:
            published = folder.startswith("epoch") and table[f"#Useful {key} (total)"][column]
            assert report["counters"][key] == (int(float(published)) if published else None)


@pytest.mark.parametrize("threads", [1, 2, 4, 8])
def test_imagemagick_has_the_published_efficiency(parallax, traces, threads):
    folder = traces / "imagemagick-omp-1to8"
    block = (folder / "published.txt").read_text().split("Parallel Efficiency")[1]
    published = next(row for row in map(str.split, block.splitlines()) if row[0] == str(threads))
    report = whole(parallax, folder / f"omp{threads}.prv.gz")
    assert report["efficiency"]["parallel"] == approx(float(published[1]), abs=1e-6)


@pytest.mark.parametrize("name", MADE_HERE)
def test_counts_times_and_matrices_equal_paramedirs(parallax, traces, name):
    stem = traces / name
    report = whole(parallax, stem.with_suffix(".prv.gz"))
    for table, key, scale in [("mpi_count", "count", 1), ("mpi_time", "time_s", 1e9)]:
        expected = summed(paramedir(stem, table), lambda thread, call: call)
        del expected["Outside MPI"]
        assert {call["name"]: round(call[key] * scale) for call in report["mpi_calls"]} == expected
    states = summed(paramedir(stem, "states"), lambda thread, state: (rank_of(thread), state))
    for rank in report["ranks"]:
        assert round(rank["useful_s"] * 1e9) == states[rank["rank"], "Running"]
    for key in ["count", "bytes"]:
        expected = summed(paramedir(stem, f"comm_{key}"), lambda *ends: tuple(map(rank_of, ends)))
        assert {(c["from"], c["to"]): c[key] for c in report["messages"]["matrix"]} == expected


@pytest.mark.parametrize(
    "name, oddities",
    [
        ("epoch-mpi-1to16/epoch_2proc.prv.gz", ["twice on a line: 4.", "not name: 1 (50000061)"]),
        ("qsort-beo3-old", ["obsolete type 4: 45.", "inside other MPI calls: 75."]),
        ("scalapack-lu", ["but their number: 816."]),
        ("hybrid-2x2", ["link OpenMP tasks: 80."]),
        ("imagemagick-omp-1to8/omp8.prv.gz", ["too large to be true", "between states"]),
    ],
)
def test_oddities_are_counted(parallax, traces, name, oddities):
    warnings = " ".join(whole(parallax, traces / name)["run"]["warnings"])
    assert [oddity for oddity in oddities if oddity not in warnings] == []


def test_a_monitor_beside_the_program_does_not_count(parallax, traces):
    trace = next(traces.glob("lulesh-uncore-cut/*chop8.prv"))
    both = parallax.json("report", trace)
    assert (both["run"]["ranks"], both["run"]["threads"]) == (20, 8)
    alone = parallax.json("report", "--program", 1, trace)
    assert both["efficiency"]["parallel"] == alone["efficiency"]["parallel"] > 0


def test_a_counter_that_takes_turns_is_unknown(parallax, traces):
    counters = whole(parallax, traces / "bt-sampled-multiplexed")["counters"]
    assert counters["instructions"] > counters["cycles"] > 0
    assert counters["l2_misses"] is None


@pytest.mark.parametrize(
    "pattern", ["hybrid-2x2/*.prv.gz", "epoch-*/epoch_2proc.prv.gz", "lulesh-*/*chop8.prv"]
)
def test_an_export_holds_the_same_records(parallax, traces, tmp_path, pattern):
    trace = next(traces.glob(pattern))
    parallax("export", trace, "--to", "prv", "-o", "out.prv")
    assert records(tmp_path / "out.prv") == records(trace)
    again, report = whole(parallax, "out.prv"), whole(parallax, trace)
    for key in ["efficiency", "messages", "counters", "waits", "ranks"]:
        assert again[key] == report[key]


def test_an_exported_window_has_the_efficiency_of_that_window(parallax, traces):
    trace = traces / "epoch-mpi-1to16/epoch_4proc.prv.gz"
    parallax("export", trace, "--to", "prv", "--window", "0.402:0.6", "-o", "out.prv")
    again, report = whole(parallax, "out.prv"), parallax.json("report", trace, "--window=0.402:0.6")
    assert again["efficiency"]["parallel"] == approx(report["efficiency"]["parallel"])
    assert again["ranks"] == report["ranks"]
