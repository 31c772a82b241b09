"""Both launch forms, several programs, other hosts, and the limits that protect a cluster."""

import subprocess

import pytest


def launch(parallax, command):
    return subprocess.run(
        command, cwd=parallax.folder, env=parallax.env, capture_output=True, text=True, timeout=120
    )


def summary_of(result):
    return [line for line in result.stderr.splitlines() if line.startswith("parallax:")]


def test_record_ends_with_five_lines(mpi, parallax, reopen):
    command = mpi.run(2, mpi.build("ring.c"))
    for name in ["ring.parallax", "ring-2.parallax"]:
        summary = summary_of(parallax("record", *command))
        assert len(summary) == 5 and summary[-1].endswith(f"parallax report {name}")
        efficiency = reopen(name).report["efficiency"]["parallel"]
        shown = summary[1].split("efficiency ")[1].split("%")[0].lstrip("<")
        assert float(shown) == pytest.approx(100 * efficiency, abs=0.51)


def test_the_launcher_starts_record(mpi, parallax, reopen, tmp_path):
    def start(*options):
        command = mpi.run(3, parallax.program, "record", *options, "--", mpi.build("ring.c"), turns)
        command.append("srun.in")  # a file of the program's, not a launcher
        return launch(parallax, command)

    turns = 2
    result = start("-o", "run")
    assert (result.returncode, len(summary_of(result))) == (0, 5)
    assert "partial" not in result.stderr
    assert reopen().counts["MPI_Isend"] == 6

    turns = 3
    result = start("-o", "run")
    assert result.returncode != 0 and len(summary_of(result)) == 1
    assert reopen().counts["MPI_Isend"] == 6
    assert start("-o", "run", "--force").returncode == 0
    assert reopen().counts["MPI_Isend"] == 9
    assert len(list(tmp_path.glob("run/*"))) == 4

    assert start().returncode == 0
    (unnamed,) = tmp_path.glob("*.parallax")
    assert reopen(unnamed).run["complete"]


@pytest.mark.parametrize("recorded", [0, 1])
def test_only_one_of_two_programs_is_recorded(mpi, parallax, reopen, recorded):
    programs = [[mpi.build("ring.c")], [mpi.build("ring.c")]]
    programs[recorded][:0] = [parallax.program, "record", "-o", "run", "--"]
    result = launch(parallax, mpi.run(1, *programs[0], ":", "-n", 1, *programs[1]))
    assert (result.returncode, result.stdout) == (0, "10 2 T\n")
    recording = reopen()
    assert recording.counts["MPI_Isend"] == 10
    assert f"rank {1 - recorded}" in recording.warnings
    assert recording.report["efficiency"]["parallel"] is None

    again = launch(parallax, mpi.run(1, *programs[0], ":", "-n", 1, *programs[1]))
    assert again.returncode != 0 and "already holds a run" in again.stderr


def test_spawning(mpi, record, parallax):
    parallax.env.update(OMPI_MCA_btl="self,tcp", OMPI_MCA_btl_tcp_if_include="lo")
    command = mpi.run(1, mpi.build("manners.c"), "spawns")
    alone = launch(parallax, command)
    recording = record(command, status=alone.returncode)
    if alone.returncode != 0 and mpi.family == "mpich":
        # Debian's MPICH is built on UCX, which cannot spawn: the job must fail as it does alone.
        assert [stop["call"] for stop in recording.run["stopped_in"]][0] == "MPI_Comm_spawn"
        return
    assert (recording.run["programs"], recording.counts["MPI_Sendrecv"]) == (2, 8)
    assert recording.messages["unmatched"] == 0


def test_two_jobs_in_one_script(mpi, record, parallax):
    jobs = [" ".join(mpi.run(2, mpi.build("ring.c"), turns)) for turns in (2, 3)]
    recording = record(["sh", "-c", "; ".join(jobs)])
    assert (recording.run["programs"], recording.messages["unmatched"]) == (2, 0)
    assert recording.report["efficiency"]["parallel"] is None
    second = parallax.json("report", "run", "--program", 2)
    assert second["messages"]["count"] == 2 * 3 + 2
    assert second["efficiency"]["parallel"] > 0


@pytest.mark.parametrize("forwarding", [["-x", "HOME"], ["--mca", "mca_base_env_list", "HOME"]])
def test_settings_reach_other_hosts(mpi, record, tmp_path, forwarding):
    """The stand-in for ssh runs its command here, with an empty environment."""
    ssh = tmp_path / "remote-shell"
    ssh.write_text(
        '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\nshift\ntouch used\n'
        'exec env -i PATH=/usr/bin:/bin sh -c "$*"\n'
    )
    ssh.chmod(0o755)
    if mpi.family == "openmpi":
        options = ["--mca", "plm_rsh_agent", ssh, "--mca", "oob_tcp_if_include", "lo"]
        options += ["--mca", "if_base_do_not_resolve", "1", "-H", "elsewhere:2", *forwarding]
    else:
        options = ["-launcher", "ssh", "-launcher-exec", ssh, "-localhost", "127.0.0.1"]
        options += ["-hosts", "127.0.0.2:2"]
    recording = record(mpi.run(2, *options, mpi.build("ring.c")))
    assert (tmp_path / "used").exists()
    assert (recording.counts["MPI_Isend"], recording.run["programs"]) == (20, 1)


def test_shared_cores_are_pointed_out(mpi, record):
    command = ["taskset", "-c", "0", mpi.build("ring.c"), "1"]
    recording = record(mpi.run(2, "--bind-to", "none", *command))
    assert recording.run["shared_cores"]
    assert "2 ranks ran on 1 core" in recording.warnings


def test_past_the_size_limit_totals_go_on(mpi, record):
    recording = record(mpi.run(2, mpi.build("manners.c"), "busy"), "--max-size", "400KB")
    assert recording.report["recorder"]["bytes"] <= 400 * 1024
    assert recording.counts["MPI_Sendrecv"] == 2 * 10**6
    assert recording.matrix == {(rank, rank): (10**6, 4 * 10**6) for rank in (0, 1)}
    assert recording.report["efficiency"]["parallel"] > 0
    assert recording.messages["unmatched"] is None
    assert "--max-size" in recording.warnings and "--max-size" in recording.result.stderr
    assert "for the whole run, but not for a later part" in recording.warnings


def test_start_and_duration(mpi, record, parallax):
    command = mpi.run(1, mpi.build("manners.c"), "paced")
    recording = record(command, "--start", "0.3", "--duration", "400ms")
    assert recording.run["elapsed_s"] == pytest.approx(0.4, abs=1e-4)
    assert 0 < recording.counts["MPI_Sendrecv"] <= 9 * 20_000
    assert recording.run["complete"]
    whole = parallax.json("report", "run", "--window", "whole")
    assert whole["messages"]["count"] == 20 * 20_000


def test_wrong_usage(parallax):
    for arguments in [[], ["record"], ["record", "--start", "soon", "true"], ["reprot", "x"]]:
        assert parallax(*arguments, status=2).stderr


def test_doctor(mpi, parallax):
    checks = parallax.json("doctor")["checks"]
    assert {"Recorder", "MPI", "Clock", "Counters"} <= {check["topic"] for check in checks}
    assert all((check["result"] == "ok") == (check["remedy"] is None) for check in checks)
    name = "Open MPI" if mpi.family == "openmpi" else "MPICH"
    assert any(name in check["finding"] and check["result"] == "ok" for check in checks)


def test_a_host_with_a_skewed_clock(mpi, record):
    clock = mpi.build("test_clock.c", "-shared", "-fPIC", "-Wl,--as-needed")
    program = [mpi.build("manners.c"), "echoes"]
    skewed = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{clock}" exec "$0" "$@"', *program]
    recording = record(mpi.run(1, *program, ":", "-n", 1, *skewed))
    assert (recording.run["hosts"], recording.messages["unmatched"]) == (2, 0)
    # Both ranks print when they entered MPI_Finalize, by a clock that the test leaves alone.
    first, last = sorted(map(float, recording.result.stdout.split()))
    assert recording.calls["MPI_Finalize"]["time_s"] == pytest.approx(last - first, abs=1e-3)
