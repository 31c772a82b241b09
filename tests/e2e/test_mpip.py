"""mpiP reports, in the shapes that mpiP's options give them."""

import re
from pathlib import Path

import pytest
from pytest import approx

SAMPLES = Path(__file__).parent.parent / "fuzz/seeds/mpip"
VERBOSE = (SAMPLES / "verbose").read_text()


@pytest.fixture
def save(tmp_path):
    def save(text):
        path = tmp_path / "heat.mpiP"
        path.write_bytes(text.encode())
        return path

    return save


def calls(report):
    return {call["name"]: (call["count"], call["time_s"]) for call in report["mpi_calls"]}


def test_efficiency_is_derived_and_the_rest_is_null(parallax):
    report = parallax.json("report", SAMPLES / "verbose")
    assert (report["run"]["elapsed_s"], report["run"]["outside_window_s"]) == (10, None)
    assert report["run"]["complete"] and report["run"]["hosts"] == 2
    assert report["efficiency"]["load_balance"] == approx(0.75)
    assert report["efficiency"]["communication"] == approx(0.8)
    assert calls(report) == {"MPI_Allreduce": (20, 7), "MPI_Send": (10, 1)}
    assert [call["bytes"] for call in report["mpi_calls"]] == [None, 50000]
    assert report["messages"]["count"] is report["waits"]["polling_s"] is None


def test_sites_keep_blanks_and_stacks_and_merge_across_load_addresses(parallax):
    profile = parallax.json("profile", SAMPLES / "verbose", "--tree")
    assert [(line["depth"], line["name"], line["calls"]) for line in profile["tree"]] == [
        (0, "main", None),
        (1, "solve(int, double)", None),
        (2, "MPI_Allreduce", 20),
        (0, "0x7f0000001abc", None),
        (1, "MPI_Send", 10),
    ]
    first = profile["sites"][0]
    assert (first["site"]["file"], first["site"]["line"]) == ("my heat.c", 42)
    assert first["across_ranks"]["self_s"] == {"min": 1.5, "mean": 3.5, "max": 5.5, "max_rank": 1}
    assert profile["outside_regions"]["time_s"] == 12


def test_rows_below_the_threshold_still_count(parallax, save):
    path = save(re.sub(r"Allreduce +1 +0 +10 .*\n", "", VERBOSE))
    report = parallax.json("report", path)
    assert calls(report)["MPI_Allreduce"] == (20, 7)
    assert report["efficiency"]["load_balance"] == approx(0.75)
    assert parallax.json("profile", path)["functions"][0]["across_ranks"]["self_s"] is None


def test_a_mean_rounded_to_zero_keeps_its_time(parallax, save):
    path = save(re.sub(r" 5 +100 +100 +100 ", " 5000000 0.001 0.000 0.000 ", VERBOSE))
    assert calls(parallax.json("report", path))["MPI_Send"] == (10**7, approx(1, rel=1e-3))


def test_a_concise_report_has_sums_but_no_ranks(parallax):
    report = parallax.json("report", SAMPLES / "concise")
    assert report["run"]["ranks"] == 2
    assert calls(report) == {"MPI_Allreduce": (None, 7), "MPI_Send": (None, 1)}
    assert [site["function"] for site in report["call_sites"]] == ["solve", "grid::swap"]
    assert report["efficiency"]["parallel"] is report["ranks"][0]["mpi_s"] is None
    assert report["findings"] is None
    assert "40% in MPI" in report["verdict"]


def test_crlf_changes_nothing(parallax, save):
    expected = parallax.json("profile", SAMPLES / "verbose")
    assert parallax.json("profile", save(VERBOSE.replace("\n", "\r\n").rstrip())) == expected


def test_a_report_cut_short_keeps_its_efficiency(parallax, save):
    report = parallax.json("report", save(VERBOSE[: VERBOSE.index("500    2.50") + 2]))
    assert not report["run"]["complete"]
    assert report["efficiency"]["parallel"] == approx(0.6)
    assert calls(report) == {"MPI_Allreduce": (20, 7), "(MPI calls not listed)": (None, 1)}


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("@ mpiP", "hello", ":1: an mpiP report starts with"),
        (": 1 node2", ": 4000000000 node2", ":4: the task is 4000000000"),
        ("   1         10 ", "   1        9,5 ", ":11: the time is '9,5'"),
        ("   1         10 ", "   1      1e+15 ", ":11: a time is longer"),
        ("1    1     10", "1    7     10", ":27: Rank is 7"),
        ("1    1     10", "1    1", ":27: expected 9 columns, not 8"),
        ("1    1     10", "1    1     11", ":28: the rows above add up to more calls"),
    ],
)
def test_damage_is_refused_with_file_and_line(parallax, save, old, new, message):
    path = save(VERBOSE.replace(old, new))
    assert f"heat.mpiP{message}" in parallax("report", path, status=1).stderr
