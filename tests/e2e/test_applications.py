"""Real applications give the same results under the recorder, with every message matched."""

import shutil
import subprocess
from pathlib import Path

import pytest

MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def alone(command, folder):
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=True, timeout=300
    ).stdout


def check_matched(recording):
    assert recording.messages["count"] > 0
    assert recording.messages["unmatched"] == 0
    assert recording.run["complete"]


def test_lammps(openmpi, record, parallax, tmp_path):
    need("lmp")
    command = openmpi.run(4, "lmp", "-in", MELT, "-log", "none")
    recording = record(command)

    def thermodynamics(output):
        return output.split("Step ")[1].split("Loop time")[0]

    assert thermodynamics(recording.result.stdout) == thermodynamics(alone(command, tmp_path))
    counts = [recording.counts[name] for name in ["MPI_Send", "MPI_Sendrecv", "MPI_Allreduce"]]
    assert counts == [4 * 2034, 4 * 78, 4 * 90]
    assert recording.matrix[0, 1] == (1056, 18868124)
    check_matched(recording)
    assert parallax.json("report", "run", "--jobs", 1) == recording.report
    assert max(map(len, parallax("report", "run").stdout.splitlines())) <= 100


def test_hpcc(openmpi, record, tmp_path):
    need("hpcc")
    # One value on each line: a matrix of order 200, in blocks of 40, on a grid of 1 x 2 ranks.
    settings = "- - out 8 1 200 1 40 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 0 0 0"
    (tmp_path / "hpccinf.txt").write_text(settings.replace(" ", "\n") + "\n")
    check_matched(record(openmpi.run(2, "hpcc"), timeout=300))
    results = (tmp_path / "hpccoutf.txt").read_text()
    assert (
        "HPL_N=200" in results and "Success=1" in results and "MPIRandomAccess_Errors=0" in results
    )
    assert "FAILED" not in results


def test_gromacs(openmpi, record, tmp_path):
    need("gmx_mpi")
    (tmp_path / "topol.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spc.itp"\n'
        "[ system ]\nwater\n[ molecules ]\n"
    )
    (tmp_path / "grompp.mdp").write_text("nsteps = 50\ndt = 0.001\ncoulombtype = PME\n")
    alone("gmx_mpi solvate -cs -box 3 -o conf.gro -p topol.top".split(), tmp_path)
    alone("gmx_mpi grompp".split(), tmp_path)
    command = openmpi.run(2, *"gmx_mpi mdrun -ntomp 1 -reprod -c".split())
    alone([*command, "alone.gro"], tmp_path)
    check_matched(record([*command, "recorded.gro"]))
    assert (tmp_path / "recorded.gro").read_text() == (tmp_path / "alone.gro").read_text()


def test_scalapack(mpi, record, tmp_path):
    command = mpi.run(2, mpi.build("scalapack_solve.f90", f"-lscalapack-{mpi.family}"))
    recording = record(command)
    assert recording.result.stdout.split()[0] == "0"
    assert recording.result.stdout == alone(command, tmp_path)
    check_matched(recording)
