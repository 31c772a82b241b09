"""Other tools' OTF2 traces, checked against what otf2-print lists."""

import re
import subprocess
from collections import Counter

import pytest

TRACES = """cuda-simple lammps-eztrace lammps-scorep late-sender-barrier ompt-nested partdiff-16
partdiff-4x4 pingpong-papi stencil4d-32 sub-communicators thread-multiple
wrong-order-tags""".split()


def otf2_print(*arguments):
    return subprocess.run(["otf2-print", *arguments], capture_output=True, text=True, check=True)


class Listing:
    """Sums what otf2-print shows of an archive."""

    def __init__(self, anchor):
        definitions = otf2_print("-G", anchor).stdout
        self.ticks = int(re.search(r"Ticks per Seconds: (\d+)", definitions)[1])
        self.threads = definitions.count("Type: CPU_THREAD")
        groups = dict(re.findall(r"^LOCATION +(\d+) .*<(\d+)>$", definitions, re.M))
        self.ranks = len(set(groups.values()))
        self.visits, self.time, self.matrix = Counter(), Counter(), Counter()
        self.messages = 0
        self.last_readings = {}
        events = re.findall(r"^([A-Z_]+) +(\d+) +(\d+) +(.*)", otf2_print(anchor).stdout, re.M)
        for kind, location, time, rest in events:
            if kind in ("ENTER", "LEAVE"):
                name = re.match(r'Region: "(.*)" <', rest)[1]
                self.visits[name] += kind == "ENTER"
                self.time[name] += int(time) if kind == "LEAVE" else -int(time)
            elif kind in ("MPI_SEND", "MPI_ISEND"):
                receiver, size = re.search(r"<(\d+)>\), Comm.*Length: (\d+)", rest).groups()
                self.matrix[int(groups[location]), int(groups[receiver])] += int(size)
                self.messages += 1
            elif kind == "METRIC":
                for name, value in re.findall(r'"(\w+)" <\d+>; UINT64; (\d+)', rest):
                    self.last_readings[location, name] = int(value)


def anchor_of(corpus, name):
    return next((corpus / "otf2" / name).glob("*.otf2"))


@pytest.mark.parametrize("name", TRACES)
def test_calls_and_messages_equal_the_listing(parallax, corpus, name):
    listing = Listing(anchor_of(corpus, name))
    report = parallax.json("report", corpus / "otf2" / name, "--window", "whole")
    assert (report["run"]["ranks"], report["run"]["threads"]) == (listing.ranks, listing.threads)
    calls = {call["name"]: call for call in report["mpi_calls"]}
    assert set(calls) == {name for name in listing.visits if name.startswith("MPI_")}
    for function, call in calls.items():
        assert call["count"] == listing.visits[function]
        seconds = listing.time[function] / listing.ticks
        assert call["time_s"] == pytest.approx(seconds, abs=1e-9 * call["count"])
    if name != "lammps-eztrace":
        messages = report["messages"]
        assert messages["count"] == listing.messages
        assert {(c["from"], c["to"]): c["bytes"] for c in messages["matrix"]} == listing.matrix
        assert messages["unmatched"] == 0 or name == "stencil4d-32"  # its timeline has gaps


@pytest.mark.parametrize("name", ["partdiff-4x4", "thread-multiple", "late-sender-barrier"])
def test_functions_equal_the_listing(parallax, corpus, name):
    listing = Listing(anchor_of(corpus, name))
    profile = parallax.json("profile", corpus / "otf2" / name, "--window", "whole")
    functions = {function["name"]: function for function in profile["functions"]}
    for region, visits in listing.visits.items():
        assert functions[region]["calls"] == visits
        seconds = listing.time[region] / listing.ticks
        assert functions[region]["total_s"] == pytest.approx(seconds, abs=1e-9 * visits)


@pytest.mark.parametrize("name", TRACES)
def test_an_export_is_clean_and_gives_the_same_report(parallax, corpus, name):
    def comparable(path):
        report = parallax.json("report", path)
        del report["recorder"]["bytes"]
        return report

    original = corpus / "otf2" / name
    parallax("export", original, "--to", "otf2", "-o", "out.otf2")
    printed = otf2_print("-A", "--warnings-as-errors", parallax.folder / "out.otf2")
    assert printed.stderr == "" and "INVALID" not in printed.stdout
    assert comparable("out.otf2") == comparable(original)
    ours, theirs = Listing(parallax.folder / "out.otf2"), Listing(anchor_of(corpus, name))
    assert (ours.matrix, sorted(ours.last_readings.items())) == (
        theirs.matrix,
        sorted(theirs.last_readings.items()),
    )


def test_what_eztrace_leaves_out_is_unknown(parallax, corpus):
    report = parallax.json("report", corpus / "otf2/lammps-eztrace")
    assert [report["messages"][key] for key in ("count", "bytes", "unmatched")] == [None] * 3
    assert report["waits"]["late_sender_s"] is None
    assert report["waits"]["late_receiver_s"] is None
    warnings = " ".join(report["run"]["warnings"])
    for oddity in ["does not record: 8,136", "did not record: 312", "claim: 4", "up to 26.4 ms"]:
        assert oddity in warnings


def test_switching_off_narrows_the_default_window(parallax, corpus):
    report = parallax.json("report", corpus / "otf2/stencil4d-32")
    assert 0.003 < report["run"]["elapsed_s"] < 0.0034
    assert report["efficiency"]["parallel"] is not None
    assert any("switched off: 64" in warning for warning in report["run"]["warnings"])


def test_cycles_are_those_outside_mpi(parallax, corpus):
    anchor = anchor_of(corpus, "pingpong-papi")
    useful, reading, in_mpi = 0, Counter(), Counter()
    for line in otf2_print(anchor).stdout.splitlines():
        kind, location = (line.split() + ["", ""])[:2]
        if kind == "METRIC":
            cycles = int(re.search(r"UINT64; (\d+)", line)[1])
            useful += 0 if in_mpi[location] else cycles - reading[location]
            reading[location] = cycles
        elif '"MPI_' in line and kind in ("ENTER", "LEAVE"):
            in_mpi[location] = kind == "ENTER"
    counters = parallax.json("report", anchor, "--window", "whole")["counters"]
    assert (counters["cycles"], counters["instructions"]) == (useful, None)
