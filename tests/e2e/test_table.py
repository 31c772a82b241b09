"""parallax table, on a small trace with known answers and on a stored recording."""

import csv
import io
from pathlib import Path

import pytest
from pytest import approx

RECORDING = Path(__file__).parent / "stored/1/whole"

TRACE = """#Paraver (01/01/25 at 12:00):{end}:2(1,1):1:2(1:1,1:2)
1:1:1:1:1:0:3000:1
2:1:1:1:1:0:60000019:1:42000050:0:42000059:0
1:2:1:2:1:0:500:1
1:2:1:2:1:500:5000:3
2:2:1:2:1:500:50000001:2:42000050:100:42000059:200
1:1:1:1:1:3000:4000:4
2:1:1:1:1:3000:50000001:1:42000050:6000:42000059:3000
3:1:1:1:1:3000:4000:2:1:2:1:500:5000:64:7
1:1:1:1:1:4000:{end}:1
2:1:1:1:1:4000:50000001:0:42000050:10:42000059:100
1:2:1:2:1:5000:{end}:1
2:2:1:2:1:5000:50000001:0:42000050:10:42000059:100
2:1:1:1:1:{end}:60000019:0:42000050:1500:42000059:6000
2:2:1:2:1:{end}:42000050:5000:42000059:5000
"""
NAMES = """EVENT_TYPE
9 50000001 MPI Point-to-point
VALUES
0 Outside MPI
1 MPI_Send
2 MPI_Recv

EVENT_TYPE
7 42000050 PAPI_TOT_INS
7 42000059 PAPI_TOT_CYC

EVENT_TYPE
0 60000019 User function
VALUES
0 End
1 =cmd|calc
"""
CALLS = """window_name Calls
window_type single
window_selected_functions { 2, { {thread, Last Evt Val}, {evt_type, [x,y]} } }
window_filter_module evt_type 2 50000001 50000003
"""


def histogram(statistic="Time", more=""):
    return (
        f"{CALLS}< NEW ANALYZER2D >\nAnalyzer2D.ControlWindow: 1\n"
        f"Analyzer2D.Statistic: {statistic}\n{more}"
    )


def derived(first, second):
    return f"window_type composed\nwindow_operation add\nwindow_identifiers {first} {second}\n"


@pytest.fixture(autouse=True)
def traces(tmp_path):
    for name, end in [("a", 10000), ("b", 12000)]:
        (tmp_path / f"{name}.prv").write_text(TRACE.format(end=end))
        (tmp_path / f"{name}.pcf").write_text(NAMES)


def cells(table, run=0):
    """The values that are there, by their labels."""
    rows = zip(table["rows"]["labels"], table["runs"][run]["values"])
    if not table["columns"]:
        return {row: value for row, value in rows if value is not None}
    return {
        (row, column): value
        for row, values in rows
        for column, value in zip(table["columns"]["labels"], values)
        if value is not None
    }


def with_cfg(parallax, text, *words, run="a.prv", **options):
    (parallax.folder / "view.cfg").write_bytes(text.encode())
    return parallax("table", run, "--cfg", "view.cfg", *words, **options)


@pytest.mark.parametrize(
    "question, expected",
    [
        ("time by rank, call", {("rank 0", "MPI_Send"): 1e-3, ("rank 1", "MPI_Recv"): 4.5e-3}),
        ("count by rank where useful", {"rank 0": 2, "rank 1": 2}),
        ("max(burst) by rank", {"rank 0": 6e-3, "rank 1": 5e-3}),
        ("ipc by rank where useful", {"rank 0": 7500 / 9000, "rank 1": 5100 / 5200}),
        ("time by each(ipc) where burst > 1ms", {"0.25": 6e-3, "1": 5e-3, "2": 3e-3}),
        ("time by bins(ipc, 2, 0, 2) where useful", {"0 to 1": 6.5e-3, "1 to 2": 8e-3}),
        ("sent by rank, partner", {("rank 0", "1"): 64, ("rank 1", "0"): 0}),
        ("time by parallelism", {"0": 1e-3, "1": 3.5e-3, "2": 5.5e-3}),
        ('share(time) by rank where call == "mpi_*"', {"rank 0": 1 / 5.5, "rank 1": 4.5 / 5.5}),
        ("long = burst > 4ms; instructions by rank where long", {"rank 0": 1500, "rank 1": 5000}),
        ("integral(bytes_in_flight) by run", {"all": 64 * 2e-3}),
        ("messages by 40 * size", {"2.5 KiB to 2.62 KiB": 1}),
        ("mean(sent) by rank", {"rank 0": 64}),
        ("min(bytes) by rank", {"rank 0": 64, "rank 1": 64}),
        ("max(sent - received) by rank", {"rank 0": 64, "rank 1": -64}),
        ("abs(sent - received) by rank", {"rank 0": 64, "rank 1": 64}),
        ("if(mpi, time) / time by rank", {"rank 0": 0.1, "rank 1": 0.45}),
        ("if(useful, instructions, 0) by rank", {"rank 0": 7500, "rank 1": 5100}),
        ("if(rank == 0, if(useful, instructions)) by rank", {"rank 0": 7500, "rank 1": 0}),
        ("if(parallelism < 2, count) by rank", {"rank 0": 2, "rank 1": 1}),
        ("time by run where parallelism == 1", {"all": 3.5e-3}),
        ("time by each(program)", {"1": 20e-3}),
        ("time by bins(burst, 1) where burst < 4ms", {"500 us to 3 ms": 3.5e-3}),
        ("sum(burst) by activity", {"compute": 14.5e-3}),
        ("max(delta(burst)) by rank", {"rank 0": 3e-3, "rank 1": 4.5e-3}),
        ("min(abs(delta(burst))) by rank", {"rank 0": 3e-3, "rank 1": 4.5e-3}),
    ],
)
def test_answers(parallax, question, expected):
    assert cells(parallax.json("table", "a.prv", question)) == approx(expected)


@pytest.mark.parametrize(
    "measure", ["integral(ipc)", "sum(2 * instructions)", "if(ipc > 1, time)", "if(mpi, cycles)"]
)
def test_what_a_run_did_not_count_is_unknown(parallax, measure):
    table = parallax.json("table", "a.prv", RECORDING, f"{measure} by run")
    assert cells(table)["all"] > 0
    assert table["runs"][1]["values"] == table["runs"][1]["differences"] == [None]


def test_a_configuration_knows_no_counter_that_was_not_read(parallax, tmp_path):
    counter = CALLS.replace("[x,y]", "=").replace("2 50000001 50000003", "1 42000050")
    text = histogram("Average value").replace(CALLS, counter)
    said = with_cfg(parallax, text, run=RECORDING).stderr
    assert "unknown here: 42000050" in said
    assert cells(parallax.json("table", RECORDING, "--cfg", "view.cfg")) == {}
    assert cells(parallax.json("table", "a.prv", "--cfg", "view.cfg")) != {}
    as_paramedir = with_cfg(parallax, text, "--format", "paramedir", run=RECORDING)
    assert "nan" not in as_paramedir.stdout.split("Total")[0]
    assert "count as 0 here: 42000050" in as_paramedir.stderr


def test_folded_polls_count_one_by_one(openmpi, record, parallax):
    record(openmpi.run(1, openmpi.build("polling.c"), "working"))
    measures = ["time", "count", "sum(duration)", "mean(duration)"]
    time, count, total, mean = (
        cells(parallax.json("table", "run", f"{measure} by call"))["MPI_Test"]
        for measure in measures
    )
    assert (count, total, mean) == approx((10_000, time, time / 10_000))


def test_three_axes(parallax):
    table = parallax.json("table", "a.prv", "time by rank, call, tag")
    assert table["planes"]["labels"] == ["7"]
    assert table["runs"][0]["values"] == [[[None, approx(1e-3)], [approx(4.5e-3), None]]]


def test_saved_analysis_compares_runs(parallax, tmp_path):
    parallax("table", "a.prv", "time by rank where useful", "--save", "useful.txt")
    assert "--force" in parallax("table", "a.prv", "--save", "useful.txt", status=1).stderr
    refused = parallax("table", "a.prv", "--save", "absent/useful.txt", status=1)
    assert "no such folder" in refused.stderr and not refused.stdout
    saved = tmp_path / "useful.txt"
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().upper().replace(b"\n", b"\r\n"))
    table = parallax.json("table", "a.prv", "b.prv", "--load", saved)
    assert table["runs"][1]["differences"] == approx([2e-3, 2e-3])
    assert "+2 ms (+22%)" in parallax("table", "a.prv", "b.prv", "--load", saved).stdout


def test_a_saved_analysis_may_name_a_call_that_a_run_lacks(parallax, tmp_path):
    (tmp_path / "sends.txt").write_text('time by run where call == "MPI_Send" or call == "MPI_Is*"')
    table = parallax.json("table", "a.prv", "--load", "sends.txt")
    assert cells(table) == approx({"all": 1e-3})
    assert 'nothing called "MPI_Is*"' in table["runs"][0]["warnings"][0]


def test_a_formula_stays_text_in_csv(parallax):
    for words in [["time by user_function"], ["time by rank, function"], ["b.prv", "by function"]]:
        printed = parallax("table", "a.prv", *words, "--format", "csv").stdout
        fields = [field for row in csv.reader(io.StringIO(printed)) for field in row]
        assert "'=cmd|calc" in fields and not any(field.startswith("=") for field in fields)


@pytest.mark.parametrize(
    "question, cause, marked",
    [
        ("instrucions by thread", "Did you mean instructions?", "instrucions"),
        ("time by rank wehre useful", "Did you mean where?", "wehre"),
        ('time by rank where call == "MPI_Sned"', 'Did you mean "MPI_Send"?', '"MPI_Sned"'),
        ("l2_misses by rank", "has no counter", "l2_misses"),
        ("time by rank where burst > 1KiB", "one side is in s", ">"),
        ("time by bins(burst, 5, 1KiB, 2KiB)", "one side is in s", "bins"),
        ("a = b + 1; b = a; a by rank", "cyclic: a needs b needs a", "a"),
        ("time by bins(ipc, 1e9)", "from 1 to 10,000", "1e9"),
        ("(" * 5000 + "time", "nested over", "("),
    ],
    ids=range(9),
)
def test_mistakes_are_pointed_at(parallax, question, cause, marked):
    said, line, mark = parallax("table", "a.prv", question, status=2).stderr.splitlines()
    assert cause in said
    assert line[mark.index("^") : len(mark)] == marked


def test_the_largest_number_gets_a_bar_like_any_other(parallax):
    assert "█" * 24 in parallax("table", "a.prv", "max(1e308s) by thread").stdout


def test_definitions_that_double_are_refused(parallax):
    doubling = "".join(f"x{n + 1} = x{n} + x{n}; " for n in range(60))
    for question in ["x60 by rank", "time by x60"]:
        said = parallax("table", "a.prv", f"x0 = useful; {doubling}{question}", status=2).stderr
        assert "nested too deeply" in said


def test_paramedir_format_keeps_the_traces_unit(parallax):
    lines = with_cfg(parallax, CALLS, "--format", "paramedir").stdout.splitlines()
    assert lines[:2] == ["1.1.1\t0\t3000\t0.00", "1.1.1\t3000\t1000\t1.00"]
    text = histogram(more="Analyzer2D.ComputeYScaleZero: True\n")
    printed = with_cfg(parallax, text, "--format", "paramedir").stdout
    assert printed.splitlines()[:2] == [
        "\tOutside MPI\tMPI_Send\tMPI_Recv\t",
        "THREAD 1.1.1\t9000.00\t1000.00\t0.00\t",
    ]
    untidy = "\ufeff" + text.upper().replace("\n", " \r\n\r\n")
    assert with_cfg(parallax, untidy, "--format", "paramedir").stdout == printed
    for colon in [":", " : ", " "]:
        typed = text.replace(": ", colon)
        assert with_cfg(parallax, typed, "--format", "paramedir").stdout == printed


@pytest.mark.parametrize("measure, statistic", [("time", "Time"), ("share(time)", "% Time")])
def test_an_expression_has_paramedirs_units_in_its_format(parallax, measure, statistic):
    own = parallax("table", "a.prv", f"{measure} by rank, call", "--format", "paramedir").stdout
    theirs = with_cfg(parallax, histogram(statistic), "--format", "paramedir").stdout
    totals = (text.split("Total")[1].splitlines()[0].split() for text in [own, theirs])
    expected = ["1000.00", "4500.00"] if measure == "time" else ["100.00", "100.00"]
    assert [sorted(fields) for fields in totals] == [expected, expected]


@pytest.mark.parametrize(
    "text, cause",
    [
        (CALLS + derived(1, 2), "line 7: window 2 is derived from itself"),
        (CALLS + derived(1, 3) + derived(1, 2), "cyclic"),
        (CALLS + "".join(derived(n, 1) for n in range(1, 500)), "nested"),
        (CALLS + "".join(derived(n, n) for n in range(1, 40)), "nested"),
        (histogram(more="Analyzer2D.ComputeYScale: False\nAnalyzer2D.Delta: 1e-12\n"), "bins"),
        (histogram("Median"), "no statistic 'Median'"),
        ("time by rank", "not a Paraver configuration"),
        (histogram().replace("< NEW ANALYZER2D >\n", ""), "needs < NEW ANALYZER2D >"),
    ],
    ids=range(8),
)
def test_faulty_configurations_are_refused(parallax, text, cause):
    assert cause in with_cfg(parallax, text, status=1).stderr


def test_a_misplaced_configuration_is_explained(parallax):
    assert "only one of" in with_cfg(parallax, CALLS, "time by call", status=2).stderr
    assert "needs --cfg" in parallax("table", "a.prv", "view.cfg", status=2).stderr


def test_missing_events_are_named(parallax):
    text = CALLS.replace("[x,y]", "=") + 'window_filter_module evt_type_label 2 "" "MPI Other"\n'
    assert "50000003 (MPI Other)" in with_cfg(parallax, text).stderr


def test_a_recording_gives_the_reports_figures(parallax):
    report = parallax.json("report", RECORDING, "--window", "whole")
    counts = {call["name"]: call["count"] for call in report["mpi_calls"]}
    whole = ["--window", "whole"]
    assert cells(parallax.json("table", RECORDING, "count by call", *whole)) == counts
    sent = cells(parallax.json("table", RECORDING, "sent by run", *whole))
    assert sent == {"all": report["messages"]["bytes"]}


@pytest.mark.parametrize(
    "text",
    [
        *map(histogram, ["Time", "# Bursts", "Bytes sent"]),
        histogram().replace("Last Evt Val", "State As Is"),
        histogram().replace("50000001 50000003", "50100004 50100004"),
        histogram().replace(
            "2 50000001 50000003", '1 7\nwindow_filter_module evt_type_label 1 "*operation"'
        ),
    ],
    ids=["time", "bursts", "messages", "states", "communicators", "label"],
)
def test_a_recording_gives_what_its_export_gives(parallax, text):
    parallax("export", RECORDING, "--to", "prv", "-o", "exported.prv")
    own, exported = (
        with_cfg(parallax, text, "--format", "paramedir", run=run).stdout
        for run in [RECORDING, "exported.prv"]
    )
    assert own == exported
    assert any(float(total) > 0 for total in own.split("Total")[1].splitlines()[0].split())
