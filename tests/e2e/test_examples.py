"""The examples with known answers, recorded for real. bench/diagnosis.py checks their gains."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CAUSES = {
    "imbalance": "load_imbalance",
    "wavefront": "serialisation",
    "serial_chain": "serialisation",
    "small_messages": "latency",
    "large_transfers": "bandwidth",
    "serial_io": "io",
}

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


def first_finding(parallax, command):
    """Records until the machine leaves the job alone, by the kernel's account."""
    for _ in range(3):
        parallax("record", "--force", "-o", "run", "--", *command)
        findings = parallax.json("report", "run")["findings"]
        if not any(each["kind"] == "oversubscription" for each in findings):
            return findings[0]
    pytest.skip("other work keeps taking the cores")


@pytest.mark.parametrize("name", CAUSES)
def test_the_planted_cause_comes_first_at_its_line(parallax, openmpi, marked_line, name):
    source = EXAMPLES / f"{name}.c"
    finding = first_finding(parallax, openmpi.run(2, openmpi.build(source)))
    assert finding["kind"] == CAUSES[name], finding["text"]
    assert finding["file"].endswith(source.name)
    assert finding["region"]["line"] == marked_line(source, "/* reported */")
    assert f"{source.name}:{finding['line']}" in parallax("report", "run").stdout


def test_a_deadlock_is_named_with_its_cycle(parallax, mpi, marked_line, wait_until):
    source = EXAMPLES / "deadlock.c"
    command = [parallax.program, "record", "-o", "run", "--", *mpi.run(2, mpi.build(source))]
    job = subprocess.Popen(command, cwd=parallax.folder, env=parallax.env, stdin=subprocess.DEVNULL)
    try:
        wait_until(lambda: "Deadlock" in parallax("report", "run", status=None).stdout)
        time.sleep(0.5)
    finally:
        job.send_signal(signal.SIGTERM)
        job.wait(60)
    report = parallax.json("report", "run")
    first = report["findings"][0]
    assert (first["kind"], first["ranks"]) == ("deadlock", [0, 1])
    assert first["line"] == marked_line(source, "/* reported */")
    assert report["hang"]["cycle"] == [0, 1]
    parallax("record", "-o", "cured", "--", *mpi.run(2, mpi.build(source), "cured"))
    assert parallax.json("report", "cured")["hang"] is None


def test_predict_reads_what_people_type(parallax, openmpi, marked_line):
    source = EXAMPLES / "imbalance.c"
    parallax("record", "-o", "run", "--", *openmpi.run(2, openmpi.build(source)))

    def predict(*options):
        return parallax.json("predict", "run", *options)

    recorded = parallax.json("report", "run")["run"]["elapsed_s"]
    assert predict()["elapsed_s"] == pytest.approx(recorded, rel=0.02)
    place = f"imbalance.c:{marked_line(source, '/* reported */')}"
    assert predict("--balance", place)["elapsed_s"] < recorded
    assert predict("--faster", f"{place}=2")["elapsed_s"] < recorded
    # One reduction in each of 40 steps.
    slower = predict("--latency", "2s")["elapsed_s"] - predict("--latency", "1s")["elapsed_s"]
    assert slower == pytest.approx(40)
    for rate in ["1e9", "1GB/s", "1 GB/s", "1000MB", "8Gbit/s", "8Gbps"]:
        assert predict("--bandwidth", rate)["bandwidth"] == pytest.approx(1e9)
    assert predict("--bandwidth", "inf")["bandwidth"] is None
    for mistake in ["--bandwidth=0", "--bandwidth=1gb/s", "--faster=main", "--balance=nowhere"]:
        assert mistake.split("=")[1] in parallax("predict", "run", mistake, status=2).stderr
