"""TAU's and mpiP's real files, against those tools' own tables."""

import re
from collections import Counter

import pytest
from pytest import approx


def pprof_rows(text):
    """Calls, exclusive and inclusive milliseconds, and inclusive microseconds a call, by name."""
    rows = re.findall(
        r"^ *[\d.]+ +([\d.,]+) +([\d.,]+) +(\d+) +\d+ +(\d+) (.+?)(?:\(\))? *$", text, re.M
    )
    return {
        name: (int(calls), *(float(n.replace(",", "")) for n in (exclusive, inclusive, each)))
        for exclusive, inclusive, calls, each, name in rows
    }


def as_pprof_prints(seconds):
    return int(seconds * 1e3 + 1e-9) if seconds >= 1e-3 else approx(seconds * 1e3, rel=5e-3)


def test_tau_equals_pprof(parallax, corpus):
    folder = corpus / "tau/lammps-melt"
    *nodes, total, mean = re.split(
        "NODE \\d+;|FUNCTION SUMMARY", (folder / "pprof.txt").read_text()
    )[1:]
    nodes, total, mean = list(map(pprof_rows, nodes)), pprof_rows(total), pprof_rows(mean)
    functions = parallax.json("profile", folder)["functions"]
    assert len(nodes) == 4 and len(total) == 22
    assert {function["name"] for function in functions} == set(total)
    for function in functions:
        calls, exclusive, inclusive, each = total[name := function["name"]]
        assert function["calls"] == calls
        assert as_pprof_prints(function["self_s"]) == exclusive
        assert as_pprof_prints(function["total_s"]) == inclusive
        assert function["total_s"] * 1e6 / calls == approx(each, abs=0.501)
        for column, key in [(1, "self_s"), (2, "total_s")]:
            spread = function["across_ranks"][key]
            assert as_pprof_prints(spread["mean"]) == mean[name][column]
            assert as_pprof_prints(spread["min"]) == min(node[name][column] for node in nodes)
            assert as_pprof_prints(spread["max"]) == max(node[name][column] for node in nodes)

    for call in parallax.json("report", folder, "--window", "whole")["mpi_calls"]:
        assert (call["count"], as_pprof_prints(call["time_s"])) == total[call["name"]][:2]
    event = parallax.json("profile", folder, "--filter", "broadcast")["events"][0]
    assert [event[key] for key in ("count", "max", "min", "mean", "deviation")] == approx(
        [4 * 64, 77, 1, 10.95, 15.13], abs=0.005
    )


def test_tau_call_paths_are_not_counted_twice(parallax, corpus):
    profile = parallax.json("profile", corpus / "tau/cpi-mpi4", "--tree")
    top, finalize, file_open = profile["tree"][:3]
    assert (finalize["name"], file_open["name"], file_open["depth"]) == (
        "MPI_Finalize",
        "MPI_File_open",
        2,
    )
    assert {function["calls"] for function in profile["functions"]} == {4}
    assert sum(function["self_s"] for function in profile["functions"]) == approx(top["total_s"])
    report = parallax.json("report", corpus / "tau/cpi-mpi4")
    for rank in report["ranks"]:
        assert rank["useful_s"] + rank["mpi_s"] == approx(report["run"]["elapsed_s"], rel=0.01)


def mpip_table(text, title):
    section = text.split(f"@--- {title}")[1].split("@---")[0]
    header, *rows = (line.split() for line in section.splitlines()[1:] if line.strip("- "))
    return [dict(zip(header, row)) for row in rows]


@pytest.mark.parametrize(
    "name", ["allreduce.mpip", "svd.mpip", "lammps-melt.mpiP", "mpi_workload.4.2586003.1.mpiP"]
)
def test_mpip_equals_its_own_tables(parallax, corpus, name):
    path = corpus / "mpip" / name
    text = path.read_text()
    report = parallax.json("report", path)
    *tasks, _ = mpip_table(text, "MPI Time")
    assert report["run"]["complete"]
    assert report["run"]["elapsed_s"] == approx(max(float(task["AppTime"]) for task in tasks))
    for rank, task in zip(report["ranks"], tasks, strict=True):
        assert rank["mpi_s"] == approx(float(task["MPITime"]), rel=5e-3)
        assert rank["mpi_s"] + rank["useful_s"] == approx(float(task["AppTime"]))

    counts, times, sent = Counter(), Counter(), Counter()
    for row in mpip_table(text, "Callsite Time statistics"):
        if row["Rank"] == "*":
            counts["MPI_" + row["Name"]] += int(row["Count"])
            times["MPI_" + row["Name"]] += int(row["Count"]) * float(row["Mean"]) / 1e3
    for row in mpip_table(text, "Callsite Message Sent statistics"):
        sent["MPI_" + row["Name"]] += float(row["Sum"]) if row["Rank"] == "*" else 0
    functions = parallax.json("profile", path)["functions"]
    assert {function["name"]: function["calls"] for function in functions} == counts
    assert {f["name"]: f["self_s"] for f in functions} == approx(times, rel=5e-3)
    assert {c["name"]: c["bytes"] for c in report["mpi_calls"] if c["bytes"]} == approx(sent)
