"""`parallax profile` on a real recording."""

from pytest import approx

SOURCE = """#include <mpi.h>
void __attribute__((noinline)) meet(void) { MPI_Barrier(MPI_COMM_WORLD); __asm__(""); }
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int step = 0; step < 5; ++step) meet();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
"""


def test_a_recording_has_functions_sites_and_callers(parallax, openmpi, record, tmp_path):
    (tmp_path / "meet.c").write_text(SOURCE)
    recording = record(openmpi.run(2, openmpi.build(tmp_path / "meet.c")))
    profile = parallax.json("profile", "run", "--tree", "--sort", "name", "--filter", "barrier")
    (barrier,) = profile["functions"]
    assert barrier["calls"] == 12
    assert barrier["self_s"] == barrier["total_s"] == recording.calls["MPI_Barrier"]["time_s"]
    assert {(site["site"]["line"], site["calls"]) for site in profile["sites"]} == {(2, 10), (6, 2)}
    names = [line["name"] for line in profile["tree"]]
    assert names == ["main", "MPI_Barrier", "meet", "MPI_Barrier"]

    everything = parallax.json("profile", "run")
    inside = sum(line["self_s"] for line in everything["functions"])
    outside = everything["outside_regions"]["time_s"]
    assert inside + outside == approx(2 * recording.run["elapsed_s"], abs=1e-6)
    assert "(outside any measured region)" in parallax("profile", "run", "--sites").stdout
