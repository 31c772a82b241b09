"""sweep and check, and what compare makes of folders of runs."""

import shutil
import signal
import subprocess

import pytest


@pytest.fixture
def steps(mpich):
    return mpich.build("steps.c")


def runs_in(folder):
    return sorted(str(path.parent.relative_to(folder)) for path in folder.glob("*/[0-9]/run.plx"))


@pytest.mark.parametrize(
    "arguments, last_command",
    [
        ("--ranks 1,2 -- ./app -n 5", "mpirun -n 2 ./app -n 5"),
        ("--ranks 1,2 -- srun --exact ./app", "srun -n 2 --exact ./app"),
        ("--ranks 1,2 -- start --tasks={ranks} app", "start --tasks=2 app"),
        ("--ranks 1,2 --launcher aprun -- app", "aprun -n 2 app"),
        ("--threads 1,4 -- ./app", "OMP_NUM_THREADS=4 ./app"),
        ("--ranks 1,2 --size 10,20 --weak -- a {n}", "mpirun -n 2 a 20"),
        ("--set v=a,{v};b -- ./app {v} {other}", "./app '{v};b' '{other}'"),
    ],
)
def test_commands_are_made_as_asked(parallax, arguments, last_command):
    lines = parallax("sweep", "--dry-run", *arguments.split()).stdout.splitlines()
    assert (len(lines), lines[-1]) == (2, last_command)


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ("--ranks 1,,2 -- a", "whole numbers"),
        ("--ranks 0 -- a", "whole numbers"),
        ("--ranks 2,2 -- a", "twice"),
        ("--ranks 1,2 -- mpirun -np 4 a", "-np {ranks}"),
        ("--size 1,2 -- a", "Write {n}"),
        ("--threads 1,2 -- a {ranks}", "--ranks is not given"),
        ("--ranks 1,2 --size 1,2,3 --weak -- a {n}", "--weak needs"),
        ("--set 3 -- a", "NAME=VALUE"),
        ("--ranks 1,2 --scaling best -- a", "strong or weak"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(parallax, arguments, complaint):
    assert complaint in parallax("sweep", *arguments.split(), status=2).stderr
    assert not (parallax.folder / "sweep.parallax").exists()


def test_a_grid_keeps_its_parameters_and_has_a_series_for_each_size(parallax, mpi):
    command = ["--launcher", f"mpirun.{mpi.family}", "--", mpi.build("steps.c"), "{n}"]
    options = ["--ranks", "1,2", "--size", "10,20", "--repeats", "1", "-o", "out", "--json"]
    assert (
        parallax("sweep", *options, *command).stdout == parallax("compare", "out", "--json").stdout
    )
    last = parallax.json("compare", "out")
    for series, size in [(last["other_series"][0], "10"), (last, "20")]:
        points = [(run["ranks"], run["parameters"]) for run in series["runs"]]
        assert points == [(1, {"n": size}), (2, {"n": size})]
    assert "parallax compare out" in parallax("report", "out", status=1).stderr
    assert len(parallax.json("check", "out", "out")["setups"]) == 4


def test_an_interrupted_sweep_goes_on_where_it_stopped(parallax, steps, wait_until):
    program = shutil.copy(steps, parallax.folder)
    out = parallax.folder / "out"
    hold = parallax.folder / "hold"
    sweep = ["sweep", "--ranks", "1,2", "--launcher", "mpirun.mpich", "--repeats", "2", "-o", "out"]
    command = ["--", program, "10", hold]
    hold.touch()
    job = subprocess.Popen([parallax.program, *sweep, *command], cwd=parallax.folder)
    try:
        log = out / "ranks-2/1.log"
        wait_until(lambda: log.exists() and "holding" in log.read_text())
        assert "another sweep" in parallax(*sweep, *command, status=1).stderr
    finally:
        job.send_signal(signal.SIGTERM)
        assert job.wait(60) == -signal.SIGTERM
    assert runs_in(out) == ["ranks-1/1"]
    partial = parallax.json("compare", "out/ranks-1", "out/ranks-2/.unfinished")
    assert partial["causes"] is None and partial["runs"][1]["speedup"] is None
    assert "is partial" in partial["warnings"][0]

    hold.unlink()
    first = (out / "ranks-1/1/run.plx").stat().st_mtime_ns
    assert "Global efficiency" in parallax(*sweep, *command).stdout
    assert runs_in(out) == ["ranks-1/1", "ranks-1/2", "ranks-2/1", "ranks-2/2"]
    assert (out / "ranks-1/1/run.plx").stat().st_mtime_ns == first
    assert "median" in parallax("report", "out/ranks-2").stderr

    assert "another command" in parallax(*sweep, "--", program, "11", status=1).stderr
    shutil.copy(steps, program)
    assert "has changed" in parallax(*sweep, *command, status=1).stderr
    (out / "ranks-1/notes").touch()
    assert "1.log" in parallax(*sweep, "--force", "--", "false", status=1).stderr
    assert runs_in(out) == [] and (out / "ranks-1/notes").exists()


def test_check_tells_a_regression_by_its_status(parallax, mpich, steps):
    command = mpich.run(1, steps, "{n}")
    parallax("sweep", "--size", "2,300", "--repeats", "3", "-o", "out", "--", *command)
    base, slow = "out/n-2", "out/n-300"
    assert "Regression" in parallax("check", base, slow, status=3).stdout
    assert "| REGRESSED |" in parallax("check", base, slow, "--markdown", status=3).stdout
    assert parallax.json("check", slow, base)["outcome"] == "improved"
    assert parallax.json("check", f"{slow}/1", f"{slow}/1")["outcome"] == "too_noisy"
    parallax("check", f"{slow}/1", f"{slow}/1", "--strict", status=1)
    limits = ["--max-memory-growth", "50%", "--max-efficiency-drop", "90"]
    metrics = parallax.json("check", slow, slow, *limits)["setups"][0]["metrics"]
    assert [each["limit"] for each in metrics] == pytest.approx([0.05, 0.5, 0.9])
    assert "0.5%" in parallax("check", base, slow, "--threshold", "0.05", status=2).stderr

    parallax("record", "-o", "other", "--", *mpich.run(1, mpich.build("ring.c")))
    assert "different programs" in parallax("compare", base, "other").stdout
    assert "different programs" in parallax("check", base, "other", status=1).stderr
