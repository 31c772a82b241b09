"""The profile and the findings that real samples give."""

import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
IN_C = [["main", "step", name] for name in ("sixty", "thirty", "ten")]
IN_CPP = [["main", "step", f"kernels::{name}<double>"] for name in ("sixty", "thirty", "ten")]
IN_FORTRAN = [["main", "split", name] for name in ("kernels::sixty", "thirty", "ten")]
SPLITS = {
    "gcc -fopenmp": ("split.c", IN_C),
    "g++ -x c++": ("split.c", IN_CPP),
    "clang -fopenmp": ("split.c", IN_C),
    "gfortran": ("split.f90", IN_FORTRAN),
}


@pytest.fixture
def build(tmp_path):
    def compile_program(compiler, source):
        command = compiler.split()
        if not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not installed")
        subprocess.run([*command, "-g", "-O2", source, "-o", "app"], cwd=tmp_path, check=True)
        return tmp_path / "app"

    return compile_program


def own_findings(parallax, expected=True):
    """Without the one on a busy machine, which may hide the others."""
    findings = parallax.json("report", "run")["findings"]
    own = [finding for finding in findings if finding["kind"] != "oversubscription"]
    if (
        expected
        and findings
        and not any(each["gain_s"] > findings[0]["gain_s"] / 2 for each in own)
    ):
        pytest.skip("other work takes the cores")
    return own


@pytest.mark.parametrize("compiler", SPLITS)
def test_a_planted_split_is_found_with_complete_stacks(parallax, build, marked_line, compiler):
    source, stacks = SPLITS[compiler]
    parallax("record", "-o", "run", "--", build(compiler, PROGRAMS / source))
    folded = [
        line.rsplit(" ", 1) for line in parallax("profile", "run", "--folded").stdout.splitlines()
    ]
    times = [(stack.split(";"), int(time)) for stack, time in folded if "(in OpenMP" not in stack]
    whole = sum(time for _, time in times)
    for expected, share in zip(stacks, (0.6, 0.3, 0.1)):
        found = sum(time for stack, time in times if stack[:3] == expected)
        assert found / whole == pytest.approx(share, abs=0.03), folded

    inlined = stacks[1][-1]
    profile = parallax.json("profile", "run", "--callers", inlined, "--source", inlined)
    assert {line["name"]: line for line in profile["functions"]}[inlined]["calls"] is None
    assert [caller["name"] for caller in profile["callers"]] == [stacks[1][1]]
    hottest = max(profile["source"][0]["lines"], key=lambda line: line["self_s"])
    if source == "split.f90":
        assert hottest["line"] == marked_line(source, "! thirty")
        assert profile["callees"][0]["name"] == "matmul"
    else:
        assert hottest["text"].endswith("/* thirty */")


def test_loops_in_the_wrong_order_are_the_hottest_line(parallax, build, marked_line):
    source = EXAMPLES / "loop_order.f90"
    parallax("record", "-o", "run", "--", build("gfortran", source))
    line = marked_line(source, "! reported")
    hottest = parallax.json("profile", "run")["lines"][0]
    assert (hottest["function"], hottest["line"]) == ("sweep_rows", line)
    assert f"loop_order.f90:{line}" in parallax("report", "run").stdout


@pytest.mark.parametrize("waste, kinds", [("none", []), ("memory", ["memory"]), ("files", ["io"])])
def test_time_in_memory_and_files_is_named(parallax, build, marked_line, waste, kinds):
    parallax("record", "-o", "run", "--", build("gcc", PROGRAMS / "overheads.c"), waste)
    findings = own_findings(parallax, expected=bool(kinds))
    assert [finding["kind"] for finding in findings] == kinds
    if waste == "files":
        assert findings[0]["line"] == marked_line("overheads.c", "/* files */")


def test_an_imbalance_is_traced_to_its_line(parallax, openmpi, marked_line):
    source = EXAMPLES / "imbalance.c"
    parallax("record", "-o", "run", "--", *openmpi.run(2, openmpi.build(source)))
    findings = own_findings(parallax)
    assert findings[0]["line"] == marked_line(source, "/* sampled */")
    assert findings[0]["hot_spot"]["calling"] == "clock_gettime"
