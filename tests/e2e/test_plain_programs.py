"""Programs without MPI or OpenMP: serial ones, POSIX threads, and scripts that run several."""

import pytest


def working(run):
    return run["threads"] - run["threads_standing_by"]


@pytest.fixture
def program(compile_program):
    return compile_program("gcc", "-pthread", "posix_threads.c")


def test_threads_that_follow_each_other_share_rows(program, record):
    recording = record([program, "pairs"])
    assert recording.visits()["Waiting for a thread"] == 60
    # The main thread only waits, and is no third worker.
    assert (recording.run["threads"], working(recording.run)) == (3, 2)
    assert recording.run["complete"]


def test_a_thread_that_takes_over_a_full_buffer(program, record):
    recording = record([program, "relay"])
    assert recording.run["complete"]
    assert recording.visits()["step"] == 3 * 8190


def test_a_sleeping_thread_is_not_taken_for_work(program, record):
    assert working(record([program, "watched"]).run) == 1


@pytest.mark.parametrize(
    "scenario, output, waits",
    [("cancelled", "cleaned up\n1\n", 2), ("forking", "", 2), ("main_ends_first", "", None)],
)
def test_the_program_is_unchanged(program, record, scenario, output, waits):
    recording = record([program, scenario], timeout=20)
    assert recording.result.stdout == output
    assert recording.visits().get("Waiting for a thread") == waits
    assert recording.run["complete"]


def test_sleeping_is_not_passed_off_as_computing(program, record):
    assert "threads did not run" in record([program, "sleeping"]).warnings
    assert "did not run" not in record([program, "watched"], "--force").warnings


def test_a_script_shows_its_busiest_program(program, parallax, record, tmp_path):
    script = f"for i in 1 2 3 4 5; do {program} nothing; ls; done; {program} watched; "
    recording = record(["sh", "-c", script + f"exec nice {program} pairs"])
    assert working(recording.run) == 2
    assert "1 other program without MPI. Choose one with --program N (1 is" in recording.warnings
    assert working(parallax.json("report", "run", "--program", "1")["run"]) == 1
    assert len(list((tmp_path / "run").iterdir())) == 3


def test_a_gpu_runtime_is_named(compile_program, record, tmp_path):
    library = compile_program(
        "gcc", "-shared", "-fPIC", "-Wl,-soname,libcudart.so.12", "signal_counter.c"
    )
    (tmp_path / "libcudart.so.12").symlink_to(library)
    flags = ["-pthread", "-Wl,--no-as-needed", f"-Wl,-rpath,{tmp_path}", library, "posix_threads.c"]
    recording = record([compile_program("gcc", *flags), "pairs"])
    assert "the device's time was not measured" in recording.warnings
    assert "healthy" not in recording.report["verdict"]
