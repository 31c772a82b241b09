"""OpenMP programs keep their results, and their constructs are counted exactly."""

import signal
import subprocess
import sys

import pytest

FORK, BODY, TASK = "OpenMP fork and join", "OpenMP parallel region", "OpenMP task"


@pytest.fixture(autouse=True)
def more_threads_than_cores(parallax):
    parallax.env.update(OMP_WAIT_POLICY="passive", OMP_SCHEDULE="dynamic,3")


@pytest.fixture(params=["gcc", "clang"])
def constructs(request, compile_program):
    return compile_program(request.param, "-fopenmp", "constructs.c", "-lm")


@pytest.fixture
def record_unchanged(parallax, record):
    def run(*command):
        recording = record(command)
        alone = subprocess.run(command, env=parallax.env, capture_output=True, text=True)
        assert recording.result.stdout == alone.stdout != ""
        assert recording.run["complete"]
        return recording

    return run


def lines_of(parallax, name):
    sites = parallax.json("profile", "run")["sites"]
    return {line["site"]["line"] for line in sites if line["name"] == name}


@pytest.mark.parametrize(
    "scenario, threads, visits",
    [
        ("schedules", 3, {FORK: 1, BODY: 3}),
        ("combined", 2, {FORK: 4, BODY: 8}),
        ("locks", 2, {"OpenMP critical": 120, "OpenMP lock": 120, "OpenMP release": 360}),
        ("tasks", 2, {TASK: 176, "OpenMP taskwait": 88}),
        ("task_kinds", 2, {TASK: 25}),
        ("nesting", None, {FORK: 60, BODY: 120}),
        ("changing_team", None, {FORK: 40, BODY: 100}),
        ("many_shared", 2, {FORK: 1, "OpenMP critical": 2}),
        ("long_run", 2, {FORK: 30000, BODY: 60000}),
    ],
)
def test_constructs(constructs, record_unchanged, scenario, threads, visits):
    recording = record_unchanged(constructs, scenario)
    assert recording.visits().items() >= visits.items()
    assert recording.run["ranks"] == 1
    # Threads that end leave their rows to later ones.
    assert recording.run["threads"] == threads if threads else 4 <= recording.run["threads"] < 20


def test_loops_and_lines(constructs, parallax, record, marked_line):
    visits = record([constructs, "schedules"]).visits()
    assert visits["OpenMP barrier"] >= 3 * 5 and visits["OpenMP scheduling"] >= 120 + 40
    assert lines_of(parallax, BODY) == {marked_line("constructs.c", "/* the region */")}
    record([constructs, "locks"], "--force")
    # gcc gives the call the line of the statement inside.
    (line,) = lines_of(parallax, "OpenMP critical")
    assert abs(line - marked_line("constructs.c", "/* the critical */")) <= 1


def test_a_region_that_ends_its_function_keeps_its_line(constructs, parallax, record, marked_line):
    record([constructs, "tail_call"])
    assert lines_of(parallax, BODY) == {marked_line("constructs.c", "/* the tail */")}


def test_floating_point_flags_and_large_handlers(compile_program, record_unchanged):
    record_unchanged(compile_program("gcc", "-fopenmp", "constructs.c", "-lm"), "touchy")


def test_nested_teams_in_a_constructor(compile_program, record):
    library = compile_program("gcc", "-fopenmp", "-shared", "-fPIC", "team_in_constructor.c")
    script = f"import ctypes; ctypes.CDLL('{library}')"
    assert record([sys.executable, "-c", script], timeout=20).result.stdout == "8\n"


def test_fortran(compile_program, parallax, record_unchanged, marked_line):
    program = compile_program("gfortran", "-fopenmp", "-ffree-line-length-none", "constructs.F90")
    expected = {FORK: 11, BODY: 22, TASK: 120, "OpenMP lock": 120, "OpenMP critical": 120}
    assert record_unchanged(program).visits().items() >= expected.items()
    assert marked_line("constructs.F90", "! the region") in lines_of(parallax, BODY)


def test_gcc_code_on_llvms_runtime_is_recorded_once(compile_program, record_unchanged):
    built = compile_program("gcc", "-fopenmp", "-c", "constructs.c")
    program = compile_program("clang", "-fopenmp", built, "-lm")
    visits = record_unchanged(program, "changing_team").visits()
    assert (visits[FORK], visits[BODY]) == (40, 100)


def test_libraries_with_their_own_copies_of_the_runtime(compile_program, record_unchanged):
    flags = ["-fopenmp", "-shared", "-fPIC", "constructs.c", "-lm"]
    calls = [
        f"ctypes.CDLL('{compile_program(compiler, *flags)}').main(1, ctypes.byref(scenario))"
        for compiler in ("gcc", "clang")
    ]
    script = "; ".join(["import ctypes", "scenario = ctypes.c_char_p(b'locks')", *calls])
    visits = record_unchanged(sys.executable, "-c", script).visits()
    assert (visits[FORK], visits["OpenMP critical"]) == (2, 240)


def test_a_killed_program_keeps_its_regions(constructs, record):
    recording = record([constructs, "killed"], status=-signal.SIGKILL)
    assert not recording.run["complete"]
    profile = recording.profile()
    assert (profile[FORK]["calls"], profile["OpenMP barrier"]["calls"]) == (30001, 1)


def test_a_killed_thread_shows_the_lock_that_it_waits_for(constructs, record, marked_line):
    stops = record([constructs, "stuck_at_a_lock"], status=-signal.SIGKILL).run["stopped_in"]
    stuck = ("OpenMP lock", marked_line("constructs.c", "/* stuck */"))
    assert stuck in [(stop["call"], stop["line"]) for stop in stops]


def test_another_tool_comes_first(compile_program, parallax, record):
    parallax.env["OMP_TOOL_LIBRARIES"] = "libm.so.6"
    recording = record([compile_program("clang", "-fopenmp", "constructs.c", "-lm"), "locks"])
    assert recording.report["efficiency"]["parallel"] is None
    assert "did not tell when its threads wait" in recording.report["verdict"]


def test_with_mpi(mpi, record):
    recording = record(mpi.run(2, mpi.build("hybrid.c", "-fopenmp")))
    assert recording.result.stdout == "12\n12\n"
    assert (recording.run["ranks"], recording.run["threads"]) == (2, 4)
    assert recording.run["complete"] and recording.counts["MPI_Allreduce"] == 20
    assert recording.visits()[BODY] == 40
    assert recording.visits("--window", "whole")[BODY] == 44


def test_profile_mode_has_a_constant_size(constructs, record):
    timeline = record([constructs, "long_run"])
    expected = timeline.visits()
    profile = record([constructs, "long_run"], "--force", "--mode", "profile")
    assert profile.visits()[BODY] == expected[BODY] and profile.run["complete"]
    assert 0 < profile.report["efficiency"]["parallel"] < 1
    assert profile.report["recorder"]["bytes"] < 40_000 < timeline.report["recorder"]["bytes"]
