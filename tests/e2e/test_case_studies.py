"""Runs the tutorials' own commands, with one repeat. bench/compare.py checks the sizes."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


@pytest.fixture
def follow(parallax, openmpi):
    def run(study):
        shutil.copytree(EXAMPLES / study, parallax.folder, dirs_exist_ok=True)
        lines = (parallax.folder / "README.md").read_text().splitlines()
        script = "\n".join(line for line in lines if line.startswith("    "))
        script = script.replace("parallax sweep", "parallax sweep --repeats 1")
        env = dict(parallax.env, PATH=f"{parallax.program.parent}:{os.environ['PATH']}")
        result = subprocess.run(
            ["bash", "-ec", script], cwd=parallax.folder, env=env, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return " ".join(result.stdout.split())

    return run


def causes_of(comparison):
    causes = {cause["kind"]: cause for cause in comparison["causes"]}
    assert sum(each["gain_s"] for each in causes.values()) == pytest.approx(comparison["lost_s"])
    if "oversubscription" in causes:
        pytest.skip("other work took the cores")
    return causes


def printed(folder, word):
    """What each run under `folder` printed on its line that starts with `word`."""
    lines = [line for log in folder.glob("*/*.log") for line in log.read_text().splitlines()]
    return [line for line in lines if line.startswith(word)]


def test_the_three_pair_loops_are_blamed_and_matmul_is_not(parallax, follow):
    assert "Is it matmul?" in follow("atoms")
    first, tuned = printed(parallax.folder / "tuning", "energy")
    assert first == tuned
    scaling = parallax.json("compare", "scaling", "--suspect", "matmul", "--suspect", "add_pairs")
    causes = causes_of(scaling)
    growth = causes.get("computation_growth") or causes["more_instructions"]
    for cause in [causes["openmp_imbalance"], growth]:
        blamed = {region["function"].split("::")[-1] for region in cause["regions"]}
        assert cause["gain_s"] > 0 and blamed >= {"find_density", "find_forces", "find_energy"}
    matmul, add_pairs = scaling["suspects"]
    assert matmul["matches"] and matmul["share"] < min(0.5, add_pairs["share"])


def test_the_etching_loses_to_one_slow_strip(parallax, follow):
    assert "No regression" in follow("etching")
    imbalance = causes_of(parallax.json("compare", "scaling"))["load_imbalance"]
    assert imbalance["function"].endswith("relax") and imbalance["ranks"] == [0]
    tuning = parallax.json("compare", "tuning")
    assert causes_of(tuning)["load_imbalance"]["gain_s"] < 0
    assert tuning["comparable"] and "relax" in tuning["regions"][0]["name"]
    assert tuning["runs"][1]["peak_memory"] < tuning["runs"][0]["peak_memory"]


def test_strassen_pays_with_memory(parallax, follow):
    assert "Peak memory grows" in follow("multiply")
    for sweep in ["openmp", "mpi"]:
        first, second = printed(parallax.folder / sweep, "checksum")
        assert first == second
        comparison = parallax.json("compare", sweep)
        loops, strassen = comparison["runs"]
        assert strassen["peak_memory"] > 1.7 * loops["peak_memory"]
        (add,) = [
            region
            for region in comparison["regions"]
            if (region["function"], region["kind"]) == ("add", "parallel")
        ]
        assert add["runs"][0] is None and add["lost_s"] > 0
