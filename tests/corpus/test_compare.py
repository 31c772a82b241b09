"""Comparisons of other tools' traces, against their published figures."""

import pytest

ROWS = {
    "Global efficiency": "global",
    "Computation scalability": "computation",
    "Instruction scalability": "instructions",
    "IPC scalability": "ipc",
    "Frequency scalability": "frequency",
}


def test_epoch_matches_the_published_table_and_loses_to_ipc_and_frequency(parallax, corpus):
    folder = corpus / "paraver/epoch-mpi-1to16"
    result = parallax.json("compare", folder, "--window", "whole")
    lines = (folder / "modelfactors.csv").read_text().splitlines()
    table = {name: values for name, *values in (line.split(";") for line in lines)}
    assert [run["ranks"] for run in result["runs"]] == [1, 2, 4, 8, 16]
    assert result["scaling"] == "strong" and result["comparable"]
    for index, run in enumerate(result["runs"]):
        assert run["speedup"] == pytest.approx(float(table["Speedup"][index]), abs=1e-4)
        for row, key in ROWS.items():
            assert 100 * run["efficiency"][key] == pytest.approx(float(table[row][index]), abs=0.01)
    causes = result["causes"]
    assert {cause["kind"] for cause in causes[:2]} == {"lower_ipc", "lower_frequency"}
    assert sum(cause["gain_s"] for cause in causes) == pytest.approx(result["lost_s"])
    assert all("MPI_Init" in cause["regions"][0]["name"] for cause in causes[:2])
    text = " ".join(parallax("compare", folder, "--window", "whole").stdout.split())
    assert "lower IPC" in text and "lower clock frequency" in text and "L2 cache misses" in text


def test_imagemagick_loses_to_serial_sections(parallax, corpus):
    folder = corpus / "paraver/imagemagick-omp-1to8"
    result = parallax.json("compare", folder / "omp8.prv.gz", folder / "omp1.prv.gz")
    assert result["runs"][1]["speedup"] == pytest.approx(1.875224, abs=1e-4)
    assert result["causes"][0]["kind"] == "serial_section"
    assert result["causes"][0]["gain_s"] > 0.7 * result["lost_s"]


def test_one_program_is_known_across_formats_and_another_is_pointed_out(parallax, corpus):
    lammps = corpus / "paraver/lammps-melt"
    for same in ["otf2/lammps-scorep", "tau/lammps-melt"]:
        assert parallax.json("compare", lammps, corpus / same)["comparable"]
    for other in ["paraver/scalapack-lu", "otf2/partdiff-16", "paraver/epoch-mpi-1to16"]:
        assert (
            "different programs" in parallax.json("compare", lammps, corpus / other)["warnings"][0]
        )
