"""The sampler: whole stacks, a job that does not notice it, and what is kept of the samples."""

import errno
import os
import platform
import shutil
import signal
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

CUT = "(unknown callers)"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it has assembly code")


def stacks(parallax, run="run"):
    """Seconds by call stack."""
    found = Counter()
    for line in parallax("profile", run, "--folded").stdout.splitlines():
        stack, micros = line.rsplit(" ", 1)
        found[stack] += int(micros) / 1e6
    return found


def below(found, start):
    return sum(time for stack, time in found.items() if (stack + ";").startswith(start + ";"))


def check_split(found):
    shares = [below(found, f"main;step;{name}") for name in ("sixty", "thirty", "ten")]
    assert [share / found.total() for share in shares] == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "place, start",
    [
        ("signal_frame", "main;signal_frame;interrupted;raise;in_handler;burn"),
        ("vdso", "main;vdso;clock_gettime"),
        ("realigned", "main;realigned;burn"),
        ("deep", CUT + ";recurse;burn"),
        pytest.param("assembly", "main;assembly;in_assembly", marks=on_x86),
        pytest.param("wild", CUT + ";off_the_stack", marks=on_x86),
    ],
)
def test_stacks_without_frame_pointers(compile_program, record, parallax, compiler, place, start):
    flags = ["-fomit-frame-pointer", "-fno-optimize-sibling-calls"]
    record([compile_program(compiler, *flags, "stacks.c"), place])
    found = stacks(parallax)
    assert below(found, start) > 0.7 * found.total() > 0, found


def test_big_fortran_frames(compile_program, record, parallax):
    flags = ["-fstack-arrays", "-fno-inline", "-fno-ipa-cp"]
    record([compile_program("gfortran", *flags, "big_frames.f90")])
    found = stacks(parallax)
    inner = [stack for stack in found if "inner" in stack]
    assert sum(found[stack] for stack in inner) > 0.1
    assert all("outer;" in stack and CUT not in stack for stack in inner), found


def test_libraries_that_come_and_go(compile_program, record, parallax):
    names = ["first", "other"]
    plugins = [
        compile_program("gcc", "-shared", "-fPIC", f"-DNAME={name}", "burning_plugin.c")
        for name in names
    ]
    record([compile_program("gcc", "stacks.c"), "plugins", *plugins])
    for name in names:
        assert below(stacks(parallax), f"main;plugins;run;{name}") == pytest.approx(0.1, abs=0.04)


def test_threads_too_brief_for_a_sample_each(compile_program, record, parallax):
    record([compile_program("gcc", "stacks.c"), "brief_threads"])
    assert sum(time for stack, time in stacks(parallax).items() if "burn" in stack) > 0.15


HABITS = """sleeps blocks_all handles_sigurg waits_for_sigurg profiles_itself has_signal_stack
            has_small_stack forks_and_execs takes_descriptors""".split()


@pytest.mark.parametrize("habit", HABITS)
def test_the_program_does_not_notice(compile_program, record, parallax, habit):
    command = [compile_program("gcc", "signal_habits.c"), habit]
    subprocess.run(command, check=True)
    recording = record(command, "--sample-rate", 1000, "--counters", "task-clock")
    assert stacks(parallax).total() > 0.05
    assert ("blocks SIGURG" in recording.warnings) == (habit == "waits_for_sigurg")


@pytest.mark.parametrize("habit", ["ticked_sleeps", "blocks_all", "waits_for_sigurg"])
def test_sleeps_on_a_kernel_that_signals_from_its_tick(compile_program, parallax, habit):
    command = [compile_program("clang", "signal_habits.c"), habit]
    parallax("record", "-o", "run", "--", "setarch", "--uname-2.6", *command)
    assert stacks(parallax).total() > 0.05


def test_an_ordinary_user_without_perf_event(compile_program, build_dir, parallax):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for part in ["bin/parallax", "lib/parallax/libparallax.so"]:
            (folder / part).parent.mkdir(parents=True)
            shutil.copy(build_dir / part, folder / part)
        for source in ["without_perf.c", "split.c"]:
            shutil.copy(compile_program("gcc", source), folder)
        command = f"./without_perf {errno.EACCES} bin/parallax record -o run ./split".split()
        subprocess.run(command, cwd=folder, user=None if os.geteuid() else 65534, check=True)
        check_split(stacks(parallax, folder / "run"))
        result = parallax("report", folder / "run")
    report = result.stdout + result.stderr
    assert report.count("ardware counters") == report.count("perf_event_paranoid") == 1


@pytest.mark.parametrize("folder", ["local", "network"])
def test_a_killed_job_keeps_its_samples(compile_program, parallax, folder):
    if folder == "network":
        disguise = compile_program("gcc", "-shared", "-fPIC", "network_folder.c")
        parallax.env.update(LD_PRELOAD=str(disguise), LINGER="1")
    program = shutil.copy(compile_program("gcc", "stacks.c"), parallax.folder)
    parallax("record", "-o", "run", "--", program, "killed", status=-signal.SIGKILL)
    os.remove(program)
    assert below(stacks(parallax), "main;killed;burn") == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("options", [("--mode", "profile"), ("--max-size", "1KiB")])
def test_samples_are_summed_without_a_timeline(compile_program, record, parallax, options):
    record([compile_program("clang", "split.c")], *options)
    check_split(stacks(parallax))


def test_the_rate(compile_program, record, parallax):
    command = [compile_program("gcc", "stacks.c"), "realigned"]
    record(command, "--sample-rate", 0)
    assert parallax.json("report", "run")["hot_functions"] is None
    for rate in ["-1", "1001", "often", "1.5", ""]:
        result = parallax("record", "--sample-rate", rate, "--", *command, status=2)
        assert "--sample-rate" in result.stderr


def test_mpi4py_calls_get_their_python_line(openmpi, record):
    script = Path(__file__).parent / "programs/ring.py"
    recording = record(openmpi.run(2, "/usr/bin/python3", script))
    for name, line in [("MPI_Send", 6), ("MPI_Mprobe", 8)]:
        (site,) = recording.sites(name)
        assert (site["file"], site["line"], site["count"]) == (str(script), line, 5)
