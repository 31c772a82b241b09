"""parallax.h, the Fortran module and -finstrument-functions."""

import subprocess

import pytest
from conftest import INCLUDE


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("mode", ["timeline", "profile"])
def test_named_regions(compile_program, record, compiler, mode):
    program = compile_program(compiler, "-std=c++17", "annotated.cpp")
    subprocess.run([program, "names"], check=True)
    recording = record([program, "names"], "--mode", mode)
    profile = recording.profile()
    assert (profile["step"]["calls"], profile["=inner <b>"]["calls"]) == (5, 5)
    inner, total = profile["=inner <b>"]["self_s"], profile["step"]["total_s"]
    assert inner >= 0.01 and (total is None if mode == "profile" else total >= inner)
    assert "ended the region 'never begun' where it was not open" in recording.warnings


def test_the_header_suits_old_and_strict_compilers():
    for language in (["gcc", "-xc", "-std=c89"], ["g++", "-xc++", "-std=c++11"]):
        flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
        source = f'#include "{INCLUDE}/parallax.h"\nint main(void) {{ return 0; }}\n'
        subprocess.run([*language, *flags, "-"], input=source, text=True, check=True)


def test_the_fortran_module(compile_program, record):
    program = compile_program("gfortran", INCLUDE / "parallax.f90", "annotated.f90")
    subprocess.run([program], check=True)
    assert record([program]).visits()["step"] == 5


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("mode", ["timeline", "profile"])
def test_instrumented_functions_are_counted_exactly(compile_program, record, compiler, mode):
    program = compile_program(compiler, "-std=c++17", "-finstrument-functions", "annotated.cpp")
    recording = record([program, "functions"], "--mode", mode)
    assert recording.result.stdout == "249750000 1000\n"
    expected = {"tiny": 500_000, "large": 500, "rest": 500, "descend": 1001, "fall": 4, "main": 1}
    assert recording.visits().items() >= expected.items()
    profile = recording.profile()
    assert profile["catch_both"]["self_s"] + profile["jump"]["self_s"] < profile["rest"]["self_s"]
    assert profile["tiny"]["total_s"] is None
    assert recording.report["recorder"]["bytes"] < 100_000


def test_pauses(mpi, parallax, record):
    recording = record(mpi.run(2, mpi.build("pausing.c", f"-I{INCLUDE}")))
    assert recording.run["complete"] and "3 separate parts" in recording.warnings
    # The window is the longest part, and its messages still find their partners.
    assert recording.counts["MPI_Send"] == 40
    assert recording.report["waits"]["late_sender_s"] > 0.1
    whole = parallax.json("report", "run", "--window", "whole")
    assert whole["messages"]["count"] == 300_021 + 48
    first = parallax.json("report", "run", "--window", "0:0.001")
    assert first["run"]["complete"]
