"""TAU profiles, in the shapes that TAU's options give them."""

import pytest
from pytest import approx

TOP = ".TAU application"


def write(folder, name, timers, events=(), metric="TIME", **metadata):
    """A timer is (name, calls, exclusive, inclusive), perhaps with its groups. Times are in us."""
    attributes = "".join(
        f"<attribute><name>{key.replace('__', ' ')}</name><value>{value}</value></attribute>"
        for key, value in metadata.items()
    )
    lines = [
        f"{len(timers)} templated_functions_MULTI_{metric}",
        f"# Name Calls Subrs Excl Incl ProfileCalls # <metadata>{attributes}</metadata>",
    ]
    for timer, calls, exclusive, inclusive, *groups in timers:
        lines.append(f'"{timer}" {calls} 0 {exclusive} {inclusive} 0 GROUP="{"|".join(groups)}" ')
    lines.append("0 aggregates")
    if events:
        lines += [f"{len(events)} userevents", "# eventname numevents max min mean sumsqr"]
        lines += [f'"{event}" {" ".join(map(str, figures))}' for event, *figures in events]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"profile.{name}"
    path.write_text("\n".join(lines) + "\n")
    return path


def mpi_rank(work, barrier, init=100, finalize=50):
    return [
        (TOP, 1, work, work + barrier + init + finalize),
        ("MPI_Init()  ", 1, init, init),
        ("MPI_Barrier()  ", 3, barrier, barrier),
        ("MPI_Finalize()  ", 1, finalize, finalize),
    ]


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def two_ranks(run):
    write(run, "0.0.0", mpi_rank(900, 100))
    write(run, "1.0.0", mpi_rank(450, 550))
    return run


def figures(lines, count="calls"):
    return {
        line["name"]: (line[count], round(line["self_s"] * 1e6), round(line["total_s"] * 1e6))
        for line in lines
    }


def outline(tree):
    return [f"{'.' * line['depth']}{line['name']} {line['total_s'] * 1e6:.0f}" for line in tree]


def warnings(result):
    return " ".join(result["run"]["warnings"])


def test_efficiency_is_derived_and_the_rest_is_null(parallax, two_ranks):
    report = parallax.json("report", two_ranks)
    assert report["run"]["elapsed_s"] == approx(1e-3)
    assert report["run"]["complete"]
    assert report["efficiency"]["load_balance"] == approx(0.75)
    assert report["efficiency"]["communication"] == approx(0.9)
    assert report["efficiency"]["transfer"] is None
    assert [report["messages"][key] for key in ("count", "unmatched", "matrix")] == [None] * 3
    assert set(report["waits"].values()) == {None}
    assert "lost" not in warnings(report)
    assert "needs a timeline" in parallax("report", two_ranks, "--window", "0:1", status=2).stderr


def test_start_up_that_others_wait_for_is_not_imbalance(parallax, run):
    write(run, "0.0.0", mpi_rank(5900, 100))
    write(run, "1.0.0", mpi_rank(900, 100, init=5100))
    assert parallax.json("report", run)["efficiency"]["load_balance"] == approx(1)
    whole = parallax.json("report", run, "--window", "whole")
    assert whole["efficiency"]["load_balance"] == approx(3400 / 5900)


def test_a_late_launch_is_not_start_up_and_an_early_end_is_imbalance(parallax, run):
    write(run, "0.0.0", mpi_rank(900, 100, init=4000))
    write(run, "1.0.0", mpi_rank(450, 50))
    assert parallax.json("report", run)["efficiency"]["load_balance"] == approx(0.75)


def test_a_slow_finalize_is_not_start_up(parallax, run):
    write(run, "0.0.0", mpi_rank(900, 100, init=4000))
    write(run, "1.0.0", mpi_rank(900, 100, finalize=3000))
    assert parallax.json("report", run)["efficiency"]["load_balance"] == approx(1)


def test_calls_inside_finalize_leave_the_window_with_it(parallax, run):
    flat = [(TOP, 1, 900, 9000), ("MPI_Init()", 1, 100, 100), ("MPI_Finalize()", 1, 1000, 8000)]
    flat += [("MPI_File_open()", 1, 7000, 7000)]
    write(run, "0.0.0", flat)
    assert parallax.json("report", run)["efficiency"]["parallel"] is None
    write(run, "0.0.0", flat + [("MPI_Finalize() => MPI_File_open()", 1, 7000, 7000)])
    assert parallax.json("report", run)["efficiency"]["parallel"] == approx(1)


def test_paths_cut_at_depth_two_are_joined_where_the_caller_is_certain(parallax, run):
    solve = 'void solve<"x">(int) C [{my heat.c} {5,1}-{9,1}]  '
    flat = [("main", 1, 10, 100), (solve, 2, 20, 60), ("dot", 7, 50, 70), ("add", 9, 20, 20)]
    paths = [(f"main => {solve}", 2, 20, 60), ("main => dot", 3, 25, 30)]
    paths += [(f"{solve} => dot", 4, 25, 40), ("dot => add", 9, 20, 20)]
    write(run, "0.0.0", flat + paths)
    profile = parallax.json("profile", run, "--tree")
    name = 'void solve<"x">(int)'
    assert figures(profile["functions"]) == {
        "main": (1, 10, 100),
        name: (2, 20, 60),
        "dot": (7, 50, 70),
        "add": (9, 20, 20),
    }
    expected = ["main 100", f".{name} 60", "..dot 40", ".dot 30", "... => dot 20", ".add 20"]
    assert outline(profile["tree"]) == expected
    assert (profile["tree"][1]["file"], profile["tree"][1]["line"]) == ("my heat.c", 5)


def test_samples_and_split_timers_are_not_counted_twice(parallax, run):
    context = f"{TOP}  => [CONTEXT] {TOP}"
    unwind = "[UNWIND] a.c.3 [@] main [{a.c} {20}]"
    first, second = "[SAMPLE] dot [{a.c} {3}]", "[SAMPLE] dot [{a.c} {4}]"
    timers = [(TOP, 1, 100, 100), (f"{TOP} [ <n> = <1> ]", 1, 40, 40, "TAU_PARAM")]
    timers += [(context, 9, 0, 90), (f"[CONTEXT] {TOP}", 9, 0, 90), (unwind, 9, 0, 90)]
    timers += [(first, 6, 60, 60), (second, 3, 30, 30), (f"{context} => {unwind}", 9, 0, 90)]
    timers += [(f"{context} => {unwind} => {first}", 6, 60, 60)]
    timers += [(f"{context} => {unwind} => {second}", 3, 30, 30)]
    write(run, "0.0.0", timers)
    profile = parallax.json("profile", run, "--tree")
    assert figures(profile["functions"]) == {TOP: (1, 100, 100)}
    sampled = profile["sampled"]
    assert figures(sampled["functions"], "samples") == {"dot": (9, 90, 90), "main": (0, 0, 90)}
    assert [site["site"]["line"] for site in sampled["sites"][:2]] == [3, 4]
    assert outline(sampled["tree"]) == [f"{TOP} 90", ".main 90", "..dot 60", "..dot 30"]
    assert "by call site or parameter: 1 row" in warnings(profile)
    assert "dot  at a.c:3" in parallax("profile", run, "--sites").stdout


def test_each_metric_can_be_shown_and_time_may_be_absent(parallax, run):
    for rank in range(2):
        timers = mpi_rank(7e12 * (rank + 1), 5)
        write(run / "MULTI__PAPI_TOT_INS", f"{rank}.0.0", timers, metric="PAPI_TOT_INS")
    top = parallax.json("profile", run)["functions"][0]
    assert (top["self"], top["self_s"], top["total_s"]) == (21e12, None, None)
    report = parallax.json("report", run)
    assert report["run"]["elapsed_s"] is report["efficiency"]["parallel"] is None
    assert {(call["count"], call["time_s"]) for call in report["mpi_calls"]} == {
        (2, None),
        (6, None),
    }
    assert (report["counters"]["instructions"], report["counters"]["cycles"]) == (21e12, None)
    assert " 0 s" not in parallax("report", run).stdout + parallax("profile", run).stdout

    for rank in range(2):
        write(run / "MULTI__TIME", f"{rank}.0.0", mpi_rank(900, 100))
    assert parallax.json("profile", run)["functions"][0]["self_s"] == approx(1800e-6)
    assert (
        parallax.json("profile", run, "--metric", "papi_tot_ins")["functions"][0]["self"] == 21e12
    )
    assert "time, PAPI_TOT_INS" in parallax("profile", run, "--metric", "x", status=2).stderr


def test_user_events_give_messages_and_statistics(parallax, run):
    to_all = "Message size sent to all nodes"
    write(run, "0.0.0", mpi_rank(9, 1), [(to_all, 2, 4, 2, 3, 20)])
    write(run, "1.0.0", mpi_rank(9, 1), [(to_all, 2, 8, 6, 7, 100)])
    assert parallax.json("profile", run)["events"] == [
        dict(name=to_all, count=4, min=2, mean=5, max=8, deviation=approx(5**0.5), sum=20)
    ]
    messages = parallax.json("report", run)["messages"]
    assert (messages["count"], messages["bytes"], messages["matrix"]) == (4, 20, None)
    for rank in range(2):
        names = [to_all, f"Message size sent to node {1 - rank}"]
        names.append(names[1] + " : main => MPI_Send()")
        write(run, f"{rank}.0.0", mpi_rank(9, 1), [(name, 2, 4, 2, 3, 20) for name in names])
    matrix = parallax.json("report", run)["messages"]["matrix"]
    assert [(cell["from"], cell["to"], cell["bytes"]) for cell in matrix] == [(0, 1, 6), (1, 0, 6)]


def test_a_worker_is_idle_between_parallel_regions(parallax, run):
    place = " [OpenMP location: file:a.c <6, 8>]"
    loop, barrier = "for (loop body)" + place, "for (barrier enter/exit)" + place
    write(run, "0.0.0", [(TOP, 1, 400, 1000), (loop, 1, 600, 600)])
    write(run, "0.0.1", [(TOP, 1, 300, 900), (loop, 1, 500, 600), (barrier, 1, 100, 100)])
    assert parallax.json("report", run)["efficiency"]["parallel"] == approx(0.75)
    write(run, "0.0.1", [(TOP, 1, 900, 900)])
    report = parallax.json("report", run)
    assert report["efficiency"]["parallel"] is report["ranks"][0]["useful_s"] is None


def test_throttled_polling_is_not_taken_for_computing(parallax, two_ranks):
    write(two_ranks, "1.0.0", mpi_rank(900, 90) + [("MPI_Test() [THROTTLED]", 100001, 10, 10)])
    report = parallax.json("report", two_ranks)
    assert report["efficiency"]["parallel"] is None
    assert "throttled 1 function, such as MPI_Test" in warnings(report)


def test_files_of_an_earlier_run_and_of_the_launcher_are_left_out(parallax, run):
    for name, second in [("0.0.0", 500), ("1.0.0", 500), ("2.0.0", 100), ("-1.0.0", 500)]:
        write(run, name, mpi_rank(900, 100), Starting__Timestamp=second * 10**6)
    report = parallax.json("report", run)
    assert report["run"]["ranks"] == 2
    assert "earlier run: 1 file (profile.2.0.0)" in warnings(report)
    assert "without an MPI rank: 1 file" in warnings(report)


def test_a_missing_rank_is_named_and_an_absurd_one_refused(parallax, two_ranks):
    write(two_ranks, "3.0.0", mpi_rank(900, 100))
    report = parallax.json("report", two_ranks)
    assert "rank 2" in warnings(report) and report["efficiency"]["parallel"] is None
    write(two_ranks, "2000000000.0.0", mpi_rank(900, 100))
    assert "profile.2000000000.0.0" in parallax("report", two_ranks, status=1).stderr


def test_crlf_and_naming_one_file_change_nothing(parallax, two_ranks):
    expected = parallax.json("profile", two_ranks)
    path = two_ranks / "profile.1.0.0"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert parallax.json("profile", path) == expected


def test_a_file_cut_short_is_read_with_a_warning(parallax, two_ranks):
    path = two_ranks / "profile.1.0.0"
    path.write_text(path.read_text().split(" 550 0")[0] + " 55")
    report = parallax.json("report", two_ranks)
    assert not report["run"]["complete"] and report["efficiency"]["parallel"] is None
    assert "Cut short, and read as far as possible: 1 file (profile.1.0.0)" in warnings(report)
    assert figures(parallax.json("profile", two_ranks)["functions"])["MPI_Barrier"][0] == 3


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("4 templated", "hello", ":1: a TAU profile starts with"),
        ("4 templated", "4000000000000 templated", ":1: the number of timers is 4000000000000"),
        ("4 templated", "3 templated", ":6: expected '0 aggregates'"),
        ("4 templated", "5 templated", ":7: expected a timer"),
        ("550 550", "5,50 550", ":5: the exclusive value is '5,50'"),
        ("550 550", "NAN 550", ":5: the exclusive value is NAN"),
        ("MULTI_TIME", "MULTI_PAPI_L2_DCM", ":1: it measures PAPI_L2_DCM"),
    ],
)
def test_damage_is_refused_with_file_and_line(parallax, two_ranks, old, new, message):
    path = two_ranks / "profile.1.0.0"
    path.write_text(path.read_text().replace(old, new))
    assert f"profile.1.0.0{message}" in parallax("report", two_ranks, status=1).stderr


def test_the_command_sorts_filters_and_limits(parallax, two_ranks):
    def names(*options):
        return [line["name"] for line in parallax.json("profile", two_ranks, *options)["functions"]]

    assert names() == [TOP, "MPI_Barrier", "MPI_Init", "MPI_Finalize"]
    assert names("--sort", "calls", "--limit", 1) == ["MPI_Barrier"]
    assert names("--filter", "INI") == ["MPI_Init"]
    assert "2 more lines" in parallax("profile", two_ranks, "--limit", 2).stdout
    assert "no call paths" in parallax("profile", two_ranks, "--tree").stdout
    for mistake in (["--sort", "size"], ["--tree", "--sites"], ["--limit", "0"]):
        parallax("profile", two_ranks, *mistake, status=2)


def test_names_cannot_steer_the_terminal(parallax, run):
    write(run, "0.0.0", [("f\x1b[2J", 1, 5, 5)], [("e\x1b[2J", 1, 1, 1, 1, 1)])
    assert "f?[2J" in parallax("profile", run).stdout
    assert "e?[2J" in parallax("profile", run, "--events").stdout
