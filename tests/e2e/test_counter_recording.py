"""What the recorder counts. perf_event is tested with software events, which every machine has."""

import errno
import subprocess

import pytest

PAGES = 8192
SOFTWARE = ["--counters", "task-clock,minor-faults"]


@pytest.fixture
def accounts(compile_program):
    return compile_program("gcc", "accounts.c")


def counted(recording):
    if "forbidden" in recording.warnings:
        pytest.skip("perf_event is forbidden here")
    return recording.report["counters"]["other_counters"]


@pytest.mark.parametrize("mode", ["timeline", "profile"])
def test_counters_and_the_kernels_accounts(accounts, record, mode):
    recording = record([accounts, "faults"], "--mode", mode, *SOFTWARE)
    assert len(recording.report["thread_counters"]) == 2
    for thread in recording.report["thread_counters"]:
        assert thread["page_faults"] == pytest.approx(PAGES, abs=600)
        assert 0.09 < thread["cpu_time_s"] < 2
        assert None not in [thread[key] for key in ("cpu_wait_s", "context_switches")]
    counts = counted(recording)
    assert counts["minor-faults"] == pytest.approx(2 * PAGES, abs=1000)
    assert counts["task-clock"] > 0.18e9


def test_a_long_burst_gets_its_own_reading(mpi, record, parallax):
    counted(record(mpi.run(1, mpi.build("bursts.c")), *SOFTWARE))
    regions = parallax.json("report", "run", "--all")["regions"]
    faults = sorted(region["other_counters"]["minor-faults"] or 0 for region in regions)
    assert faults[-1] == pytest.approx(PAGES, rel=0.1)


def test_resident_memory_over_time(accounts, record):
    (rank,) = record([accounts, "faults"]).report["ranks"]
    curve = [size for size in rank["resident_memory"] if size is not None]
    assert len(curve) >= 3 and curve[-1] > 2 * PAGES * 4096 > curve[0]


@pytest.mark.parametrize("way", ["write", "stdio", "fortran", "pipe"])
def test_time_in_files(accounts, compile_program, record, way):
    command = [compile_program("gfortran", "writes.f90")] if way == "fortran" else [accounts, way]
    recording = record(command)
    share = recording.report["counters"]["file_time_s"] / float(recording.result.stdout)
    assert share < 0.3 if way == "pipe" else 0.4 < share < 1.1


@pytest.mark.parametrize(
    "error, names, reason",
    [
        (errno.EACCES, "cycles,task-clock", "perf_event is forbidden"),
        (errno.ENOENT, "cycles,task-clock", "no such counters"),
        (errno.ENOENT, "no_such_name", "libpfm4 knows no such name"),
    ],
)
def test_one_explanation_for_the_whole_job(
    mpi, compile_program, parallax, reopen, error, names, reason
):
    command = [compile_program("gcc", "without_perf.c"), str(error), parallax.program, "record"]
    command += ["-o", "run", "--counters", names, "--", *mpi.run(2, mpi.build("ring.c"))]
    subprocess.run(command, cwd=parallax.folder, check=True)
    recording = reopen()
    assert recording.warnings.count(reason) == 1
    assert names.replace(",", ", ") in recording.warnings
    counters = recording.report["counters"]
    assert counters["cycles"] is None and not counters["other_counters"]
    assert counters["cpu_time_s"] is not None


def test_a_counter_that_stops_is_unknown(compile_program, record):
    command = [compile_program("gcc", "signal_habits.c"), "takes_descriptors"]
    recording = record(command, "--counters", "task-clock")
    assert counted(recording).get("task-clock") is None
    assert "counters stopped" in recording.warnings


@pytest.mark.parametrize("names", ["a,b,c,d,e,f,g,h,i", "cycles,", "a b", "a+b"])
def test_a_bad_list_is_refused(parallax, names):
    assert "--counters" in parallax("record", "--counters", names, "true", status=2).stderr


@pytest.mark.parametrize("options", [(), ("--mode", "profile"), ("--max-size", "64KiB")])
def test_named_values(accounts, record, parallax, options):
    record([accounts, "values", "50000"], *options)
    (event,) = parallax.json("profile", "run")["events"]
    assert [event[key] for key in ("name", "count", "min", "max")] == ["turn", 50000, 1, 50000]
    assert event["mean"] == pytest.approx(25000.5)
