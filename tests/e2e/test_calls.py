"""Every kind of MPI call is recorded, in every language, with the right peers and sizes."""

from pathlib import Path

import pytest

RING_COUNTS = {
    "MPI_Init": 2,
    "MPI_Irecv": 20,
    "MPI_Isend": 20,
    "MPI_Waitall": 20,
    "MPI_Sendrecv": 2,
    "MPI_Allreduce": 2,
    "MPI_Allgather": 2,
    "MPI_Finalize": 2,
}


def bytes_by_call(recording):
    return {name[4:]: call["bytes"] for name, call in recording.calls.items() if call["bytes"]}


def test_c(mpi, record):
    recording = record(mpi.run(2, mpi.build("ring.c")))
    assert recording.result.stdout == "10 2 T\n"
    assert recording.counts == RING_COUNTS
    assert recording.run["complete"]
    assert recording.report["memory"]["peak"] > 2**20
    assert 0 < recording.report["recorder"]["share"] < 1


@pytest.mark.parametrize("binding", ["MPIF_H", "MPI", "MPI_F08"])
def test_fortran_gives_the_counts_of_c(mpi, record, marked_line, binding):
    program = mpi.build("ring.F90", f"-D{binding}", "-fallow-argument-mismatch")
    recording = record(mpi.run(2, program))
    assert recording.result.stdout == "10 2 T\n"
    assert recording.counts == RING_COUNTS
    assert recording.messages["unmatched"] == 0
    (wait,) = recording.sites("MPI_Waitall")
    assert wait["function"] == "halo::pass_on"
    assert (Path(wait["file"]).name, wait["line"]) == ("ring.F90", marked_line("ring.F90", "wait"))
    (total,) = recording.sites("MPI_Allreduce")
    assert (total["function"], total["line"]) == ("ring", marked_line("ring.F90", "the sum"))


def test_mpi4py(openmpi, record):
    script = Path(__file__).parent / "programs/ring.py"
    recording = record(openmpi.run(2, "/usr/bin/python3", script))
    assert recording.result.stdout == "01234"
    assert (recording.messages["count"], recording.messages["unmatched"]) == (5, 0)
    assert recording.run["complete"]


def test_mpi_that_arrives_with_a_plugin(mpi, record):
    plugin = mpi.build("library.c", "-shared", "-fPIC")
    host = mpi.build("plugin_host.c", "-Wl,--as-needed")
    assert b"libmpi" not in host.read_bytes().replace(b"libmpich.", b"libmpi")
    assert record(mpi.run(2, host, plugin)).counts["MPI_Barrier"] == 2


@pytest.mark.parametrize(
    "scenario, ranks, matrix, receiver, received",
    [
        ("shared_handles", 2, {(0, 1): (100, 400)}, "Waitall", 400),
        ("long_waitall", 2, {(0, 1): (40000, 160000)}, "Waitall", 160000),
        ("persistent", 2, {(0, 1): (3, 60), (1, 0): (3, 60)}, "Waitall", 120),
        ("matched_probes", 2, {(0, 1): (2, 28)}, "Mrecv", 12),
        ("any_source", 3, {(1, 0): (1, 4), (2, 0): (1, 8)}, "Recv", 12),
        ("cancelled_and_freed", 2, {(0, 1): (1, 8), (1, 0): (1, 4)}, "Recv", 8),
        ("threads_freeing", 2, {(0, 1): (1, 0), (1, 0): (1, 4)}, "Recv", 4),
        ("derived_types", 2, {(0, 1): (2, 80)}, "Recv", 80),
        ("huge_message", 2, {(0, 1): (1, 5 << 29)}, "Recv", 5 << 29),
        (
            "communicators",
            4,
            {
                (2, 0): (1, 4),
                (3, 1): (2, 20),
                (0, 3): (1, 8),
                (1, 2): (1, 32),
                (0, 1): (1, 64),
                (3, 3): (1, 128),
            },
            "Bcast",
            60,
        ),
    ],
)
def test_matching(mpi, record, scenario, ranks, matrix, receiver, received):
    recording = record(mpi.run(ranks, mpi.build("matching.c"), scenario))
    assert recording.matrix == matrix
    assert recording.messages["unmatched"] == 0
    assert bytes_by_call(recording)[receiver] == received


def test_threads(mpi, record):
    recording = record(mpi.run(2, mpi.build("matching.c"), "threads"))
    assert recording.counts["MPI_Isend"] == recording.counts["MPI_Irecv"] == 2 * 8 * 10_000
    assert recording.matrix == {(0, 1): (80_000, 320_000), (1, 0): (80_000, 320_000)}
    assert (recording.messages["unmatched"], recording.run["threads"]) == (0, 18)


def test_handles_reused_by_other_threads(mpi, record):
    recording = record(mpi.run(1, "--bind-to", "none", mpi.build("matching.c"), "threads_trading"))
    assert (recording.messages["count"], recording.messages["unmatched"]) == (40_000, 0)
    assert recording.calls["MPI_Wait"]["bytes"] == recording.messages["bytes"]


def test_send_modes_and_completions(mpi, record):
    recording = record(mpi.run(2, mpi.build("coverage.c"), "send_modes"))
    assert (recording.messages["count"], recording.messages["unmatched"]) == (18, 0)
    one_each = "Send Ssend Rsend Isend Issend Ibsend Irsend Waitsome Test Testany Recv".split()
    expected = dict.fromkeys(one_each, 8) | {"Bsend": 16, "Waitany": 16, "Testall": 24}
    assert bytes_by_call(recording) == expected
    for name in ["Probe", "Iprobe", "Request_get_status", "Buffer_detach"]:
        call = recording.calls[f"MPI_{name}"]
        assert call["count"] - call["failed_polls"] == 2


def test_collectives(mpi, record):
    """Each figure is the integers sent plus those received, on both ranks."""
    recording = record(mpi.run(2, mpi.build("coverage.c"), "collectives"))
    assert {name: size // 4 for name, size in bytes_by_call(recording).items()} == {
        "Bcast": 3 + 3,
        "Reduce": 6 + 3,
        "Allreduce": 6 + 6,
        "Iallreduce": 6 + 6,
        "Scan": 6 + 6,
        "Gather": 6 + 6,
        "Gatherv": 3 + 3,
        "Igatherv": 3 + 3,
        "Scatter": 6 + 6,
        "Scatterv": 3 + 3,
        "Allgather": 6 + 12,
        "Allgatherv": 3 + 6,
        "Alltoall": 12 + 12,
        "Alltoallv": 6 + 6,
        "Alltoallw": 6 + 6,
        "Reduce_scatter": 6 + 3,
        "Reduce_scatter_block": 12 + 6,
        "Neighbor_allgather": 6 + 6,
        "Ineighbor_alltoall": 3 + 3,
    }
    assert recording.counts["MPI_Ibarrier"] == 2
    assert recording.messages["count"] == 0


def test_one_sided(mpi, record):
    recording = record(mpi.run(2, mpi.build("coverage.c"), "one_sided"))
    assert bytes_by_call(recording) == {
        "Put": 16,
        "Get": 24,
        "Accumulate": 32,
        "Rput": 40,
        "Fetch_and_op": 16,
        "Get_accumulate": 16,
    }
    assert (recording.counts["MPI_Win_fence"], recording.counts["MPI_Win_unlock"]) == (4, 2)


def test_files(mpi, record):
    recording = record(mpi.run(2, mpi.build("coverage.c"), "files"))
    assert bytes_by_call(recording) == {
        "File_write_at_all": 64,
        "File_iwrite_at": 8,
        "File_read": 32,
        "File_read_at": 8,
        "File_read_all_begin": 16,
    }
    others = {name for name in recording.counts if not name.startswith("MPI_File")}
    assert others == {"MPI_Init_thread", "MPI_Wait", "MPI_Barrier", "MPI_Finalize"}


def test_large_counts_partitions_and_persistent_collectives(mpich, record):
    recording = record(mpich.run(2, mpich.build("coverage.c"), "mpi_4"))
    assert recording.matrix == {(0, 1): (3, 12 + 16 + 40), (1, 0): (1, 16)}
    assert recording.messages["unmatched"] == 0
    moved = bytes_by_call(recording)
    assert (moved["Recv_c"], moved["Allgatherv_c"], moved["Start"]) == (12, 36, 2 * 48 + 40)


def test_sessions(mpich, record):
    recording = record(mpich.run(2, mpich.build("sessions.c")))
    assert recording.matrix == {(0, 1): (1, 4), (1, 0): (1, 4)}
    assert recording.messages["unmatched"] == 0
    assert recording.run["complete"]


def test_a_hundred_million_failed_polls(mpi, record):
    recording = record(mpi.run(1, mpi.build("polling.c"), "spinning"), timeout=400)
    assert recording.counts["MPI_Test"] == recording.calls["MPI_Test"]["failed_polls"] == 10**8
    assert recording.report["recorder"]["bytes"] < 200_000
    (rank,) = recording.report["ranks"]
    assert recording.report["waits"]["polling_s"] > rank["useful_s"]


def test_work_between_polls_is_not_waiting(mpi, record):
    recording = record(mpi.run(1, mpi.build("polling.c"), "working"))
    assert recording.counts["MPI_Test"] == recording.counts["MPI_Iprobe"] == 10_000
    (rank,) = recording.report["ranks"]
    assert rank["useful_s"] > 0.99 * float(recording.result.stdout)
