"""Runs that released versions have stored still open, whole. stored/N holds those of format N,
which must never be made anew."""

from pathlib import Path

import pytest

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize(
    "name, complete, elapsed, late_sender",
    [("1/whole", True, 0.102369968, 0.026937378), ("1/killed", False, 0.100733067, 0.046255178)],
)
def test_a_stored_run(parallax, name, complete, elapsed, late_sender):
    report = parallax.json("report", STORED / name)
    assert (report["run"]["complete"], report["run"]["threads"]) == (complete, 4)
    assert report["run"]["elapsed_s"] == pytest.approx(elapsed)
    assert report["waits"]["late_sender_s"] == pytest.approx(late_sender)
    assert (report["messages"]["count"], report["messages"]["bytes"]) == (20, 160)
    assert ("MPI_Sendrecv", 23) in [(site["name"], site["line"]) for site in report["call_sites"]]

    profile = parallax.json("profile", STORED / name)
    functions = {line["name"]: line for line in profile["functions"]}
    assert (functions["step"]["calls"], functions["OpenMP parallel region"]["calls"]) == (20, 40)
    assert functions["relax"]["self_s"] > 0
    assert [(event["name"], event["sum"]) for event in profile["events"]] == [("own", 440)]
