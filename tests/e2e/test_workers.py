"""`parallax report` as the ranks of an MPI job."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "stored/1"
# Runs a worker, and leaves its peak memory and the bytes that it read in a file of its own.
METER = """
import json, os, resource, subprocess, sys
status = subprocess.call(sys.argv[1:], close_fds=False)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
read = int(open("/proc/self/io").readline().split()[1])
json.dump({"peak": peak, "read": read}, open(f"{os.getpid()}.meter", "w"))
sys.exit(status)
"""


@pytest.fixture
def launch(parallax):
    def run(command):
        return subprocess.run(
            list(map(str, command)),
            cwd=parallax.folder,
            env=parallax.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


def test_any_number_of_workers_gives_one_report(mpi, record, parallax, launch):
    record(["env", "OMP_NUM_THREADS=2", *mpi.run(3, mpi.build("hybrid.c", "-fopenmp"))])
    alone = parallax("report", "run", "--json")
    for workers in (1, 2, 3, 5):
        together = launch(mpi.run(workers, parallax.program, "report", "run", "--json"))
        assert (together.returncode, together.stderr) == (0, alone.stderr)
        assert together.stdout == alone.stdout


def test_killed_and_imported_runs_and_the_page(mpich, parallax, launch, tmp_path):
    parallax("export", STORED / "whole", "--to", "prv", "-o", "trace.prv")
    for run in (STORED / "killed", "trace.prv"):
        words = ["report", run, "--all", "--force", "--html"]
        together = launch(mpich.run(3, parallax.program, *words, "together.html"))
        assert together.stdout == parallax(*words, "alone.html").stdout
        assert (tmp_path / "together.html").read_text() == (tmp_path / "alone.html").read_text()


@pytest.fixture
def metered(mpich, parallax, launch, tmp_path):
    """The workers' sorted peaks of memory, the most bytes that one read, and the report."""

    def meters(workers, *arguments):
        words = [sys.executable, "-c", METER, parallax.program, "report", *arguments]
        result = launch(mpich.run(workers, *words))
        assert result.returncode == 0, result.stderr
        files = list(tmp_path.glob("*.meter"))
        readings = [json.loads(file.read_text()) for file in files]
        for file in files:
            file.unlink()
        assert len(readings) == workers
        peaks = sorted(each["peak"] for each in readings)
        return peaks, max(each["read"] for each in readings), result.stdout

    return meters


def test_more_workers_each_read_and_hold_less(metered, build_dir, tmp_path):
    subprocess.run([build_dir / "bench/diagnosis_run", tmp_path / "run.plx", "1024", "4000000"])
    size = (tmp_path / "run.plx").stat().st_size
    one, read_by_one, _ = metered(1, "run.plx")
    two, _, _ = metered(2, "run.plx")
    five, read_by_five, _ = metered(5, "run.plx")
    assert one[-1] > two[-1] > five[-1]
    assert two[0] > five[-2]
    assert read_by_one > size and read_by_five < read_by_one / 2


def test_workers_share_the_files_of_an_otf2_archive(metered, mpich, parallax, launch, build_dir):
    archive = parallax.folder / "archive"
    subprocess.run([build_dir / "bench/otf2_trace", archive, "8", "400000", "halo"], check=True)
    size = sum(file.stat().st_size for file in archive.rglob("*.evt"))
    _, read_by_one, alone = metered(1, "archive", "--json", "--cache-dir", "first")
    _, read_by_four, together = metered(4, "archive", "--json", "--cache-dir", "second")
    assert together == alone
    assert read_by_one > size and read_by_four < read_by_one / 2

    (damaged,) = archive.rglob("5.evt")
    damaged.write_bytes(damaged.read_bytes()[:1000])
    result = launch(mpich.run(3, parallax.program, "report", "archive"))
    assert result.returncode == 1
    assert "worker 2 of 3 " in result.stderr and "5.evt is damaged" in result.stderr


def test_a_failing_worker_ends_the_job(mpi, parallax, launch, tmp_path):
    shutil.copytree(STORED / "whole", tmp_path / "run")
    (tmp_path / "elsewhere").mkdir()
    first = mpi.run(1, parallax.program, "report", "run")
    for second, cause in [
        (["-wdir", tmp_path / "elsewhere", parallax.program, "report", "run"], "cannot see run/"),
        ([parallax.program, "report", "other"], "another run"),
    ]:
        result = launch([*first, ":", "-n", 1, *second])
        assert result.returncode != 0 and "efficiency" not in result.stdout
        (message,) = [line for line in result.stderr.splitlines() if line.startswith("parallax:")]
        assert "worker 1 of 2 " in message and cause in message


def test_a_mistake_is_told_once(mpi, parallax, launch):
    result = launch(mpi.run(3, parallax.program, "report", STORED / "whole", "--window", "soon"))
    assert result.returncode == 2
    assert result.stderr.count("--window takes") == 1


def test_alone_each_process_reports_without_mpi(mpich, parallax, launch):
    words = ["env", "PARALLAX_MPI=absent", parallax.program, "report", STORED / "whole"]
    once = parallax("report", STORED / "whole").stdout
    assert launch(mpich.run(1, *words)).stdout == once
    assert len(launch(mpich.run(2, *words, "--alone")).stdout) == 2 * len(once)
