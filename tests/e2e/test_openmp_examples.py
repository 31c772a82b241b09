"""The OpenMP examples with known answers. bench/diagnosis.py checks their gains."""

import os
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/openmp"
CAUSES = {
    "triangle": "openmp_imbalance",
    "serial_section": "serial_section",
    "hot_critical": "lock_contention",
    "small_regions": "openmp_overhead",
}
CASES = [(compiler, f"{name}.c") for compiler in ["gcc", "clang"] for name in CAUSES]

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


@pytest.fixture
def undisturbed(parallax):
    """Records on two threads until the machine leaves the job alone, by the kernel's account."""

    def record(*arguments):
        for _ in range(3):
            parallax("record", "--force", "-o", "run", *arguments)
            report = parallax.json("report", "run")
            if not any(each["kind"] == "oversubscription" for each in report["findings"]):
                return report
        pytest.skip("other work keeps taking the cores")

    parallax.env["OMP_NUM_THREADS"] = "2"
    return record


@pytest.mark.parametrize("compiler, name", [*CASES, ("gfortran", "triangle.f90")])
def test_the_planted_cause_comes_first_at_its_line(
    undisturbed, compile_program, marked_line, compiler, name
):
    source = EXAMPLES / name
    finding = undisturbed("--", compile_program(compiler, "-fopenmp", source))["findings"][0]
    assert finding["kind"] == CAUSES[source.stem], finding["text"]
    line = marked_line(source, "! reported" if compiler == "gfortran" else "/* reported */")
    assert finding["line"] == line
    assert finding["file"].endswith(name)


def test_totals_alone_find_the_cause(parallax, undisturbed, compile_program):
    program = compile_program("gcc", "-fopenmp", EXAMPLES / "triangle.c")
    report = undisturbed("--mode", "profile", "--", program)
    assert report["findings"][0]["kind"] == "openmp_imbalance"
    assert report["efficiency"]["openmp_load_balance"] == pytest.approx(2 / 3, abs=0.1)
    assert report["parallel_regions"] is None


def test_threads_on_one_core_are_told_so_without_a_word_of_mpi(parallax, compile_program):
    program = compile_program("gcc", "-fopenmp", EXAMPLES / "triangle.c")
    core = min(os.sched_getaffinity(0))
    parallax.env.update(OMP_NUM_THREADS="2", OMP_PLACES=f"{{{core}}}", OMP_PROC_BIND="true")
    summary = parallax("record", "-o", "run", "--", program, "cured").stderr
    first = parallax.json("report", "run")["findings"][0]
    assert first["kind"] == "oversubscription"
    assert first["text"].startswith("2 threads share 1 core")
    text = summary + parallax("report", "run", "--all").stdout
    assert "MPI" not in text and "rank" not in text.lower()
