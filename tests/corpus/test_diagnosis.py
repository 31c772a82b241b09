"""The diagnosis against Scalasca's and Dimemas's answers on the same traces."""

import csv

import pytest

SCALASCA = {
    "mpi_latesender": "late_sender_s",
    "mpi_latesender_wo": "wrong_order_s",
    "mpi_latereceiver": "late_receiver_s",
    "mpi_wait_nxn": "wait_at_nxn_s",
    "mpi_barrier_wait": "wait_at_barrier_s",
    "mpi_latebroadcast": "late_broadcast_s",
    "mpi_earlyreduce": "early_reduce_s",
    "mpi_earlyscan": "early_scan_s",
}
WITH_ANSWERS = "lammps-scorep late-sender-barrier partdiff-16 partdiff-4x4 wrong-order-tags".split()


@pytest.mark.parametrize("name", WITH_ANSWERS)
def test_waits_and_critical_path_match_scalasca(parallax, corpus, name):
    folder = corpus / "otf2" / name
    with open(folder / "scalasca.csv") as file:
        expected = {row["pattern"]: float(row["seconds"]) for row in csv.DictReader(file)}
    repaired = parallax.json("report", folder, "--window", "whole")
    as_traced = parallax.json("report", folder, "--window", "whole", "--no-clock-repair")
    for pattern, key in SCALASCA.items():
        seconds = expected.get(pattern, 0)
        assert repaired["waits"][key] == pytest.approx(seconds, rel=0.01, abs=1e-4), key
        # Scalasca left the clocks alone. Doing likewise leaves only the rounding to nanoseconds.
        assert as_traced["waits"][key] == pytest.approx(seconds, abs=1e-7), key
    if "critical_path" in expected:
        path = repaired["critical_path"]["time_s"]
        assert path == pytest.approx(expected["critical_path"], rel=0.01)


@pytest.mark.parametrize("column, ranks", enumerate([1, 2, 4, 8, 16], 1))
def test_ideal_network_time_matches_dimemas(parallax, corpus, column, ranks):
    folder = corpus / "paraver/epoch-mpi-1to16"
    with open(folder / "modelfactors.csv") as file:
        published = {row[0]: row for row in csv.reader(file, delimiter=";")}
    trace = folder / f"epoch_{ranks}proc.prv.gz"
    report = parallax.json("report", trace, "--window", "whole")
    ideal = float(published["#Runtime (ideal)"][column]) / 1e6
    assert report["ideal_network_s"] == pytest.approx(ideal, rel=0.005)
    assert report["regions"][0]["instructions"] > report["counters"]["instructions"] / 4


def test_every_trace_replays_to_its_own_time_with_efficiencies_in_range(parallax, corpus):
    traces = [*corpus.glob("otf2/*/*.otf2"), *corpus.glob("paraver/*/*.prv*")]
    replayed = 0
    for trace in traces:
        report = parallax.json("report", trace)
        for name, value in report["efficiency"].items():
            assert value is None or 0 <= value <= 1, (trace, name)
        if report["ideal_network_s"] is not None:
            elapsed = parallax.json("predict", trace)["elapsed_s"]
            assert elapsed == pytest.approx(report["run"]["elapsed_s"], rel=0.02), trace
            replayed += 1
    assert replayed >= 20


def test_causes_in_real_traces(parallax, corpus):
    late = parallax.json("report", corpus / "otf2/late-sender-barrier")["findings"]
    assert [(each["kind"], each["function"], each["ranks"]) for each in late] == 2 * [
        ("load_imbalance", "foo", [0])
    ]
    partdiff = parallax.json("report", corpus / "otf2/partdiff-16")
    assert "healthy" in partdiff["verdict"]
    assert partdiff["iterations"]["count"] == 10


def test_what_cannot_be_paired_has_no_waits(parallax, corpus):
    for path in ["otf2/lammps-eztrace", "tau/lammps-melt"]:
        report = parallax.json("report", corpus / path)
        assert report["waits"]["late_sender_s"] is None
        assert report["efficiency"]["transfer"] is None
        assert "cannot be replayed" in parallax("predict", corpus / path, status=1).stderr


def test_openmp_barrier_wait_matches_scalasca(parallax, corpus):
    folder = corpus / "otf2/partdiff-4x4"
    with open(folder / "scalasca.csv") as file:
        expected = {row["pattern"]: float(row["seconds"]) for row in csv.DictReader(file)}
    report = parallax.json("report", folder)
    wait = expected["omp_ibarrier_wait"]
    assert report["waits"]["omp_barrier_s"] == pytest.approx(wait, rel=0.01)
    [region] = report["parallel_regions"]
    assert (region["function"], region["line"], region["max_team"]) == ("calculate", 496, 4)
    # The ranks reach it through different MPI calls.
    first = report["findings"][0]
    assert (first["kind"], first["function"]) == ("serial_section", "initMatrices")
    assert first["ranks"] == [0, 1, 2, 3]


@pytest.mark.parametrize("threads, published", [(2, 0.728963), (4, 0.498454), (8, 0.373220)])
def test_imagemagick_s_serial_efficiency_matches_pypop(parallax, corpus, threads, published):
    report = parallax.json("report", corpus / f"paraver/imagemagick-omp-1to8/omp{threads}.prv.gz")
    # The master takes locks in serial code too, which counts as overhead here.
    assert report["efficiency"]["openmp_serial"] == pytest.approx(published, abs=0.006)
    assert report["findings"][0]["kind"] == "serial_section"


def test_only_the_static_mandelbrot_loop_is_mainly_uneven(parallax, corpus):
    def first(schedule):
        trace = corpus / f"paraver/mandel-omp-schedules/mandel-omp_8_{schedule}.prv"
        return parallax.json("report", trace)["findings"][0]["kind"]

    assert first("STATIC") == "openmp_imbalance"
    assert first("STATIC,10") == first("DYNAMIC,10") == "serial_section"


def test_epochs_counters_agree_by_thread_and_raise_no_alarm(parallax, corpus):
    report = parallax.json("report", corpus / "paraver/epoch-mpi-1to16/epoch_4proc.prv.gz")
    counters = report["counters"]
    for key in ("instructions", "cycles", "l2_misses", "last_level_misses"):
        assert sum(thread[key] for thread in report["thread_counters"]) == counters[key]
        by_region = sum(region[key] or 0 for region in report["regions"])
        assert by_region == pytest.approx(counters[key], rel=0.02)
    assert counters["other_counters"]["PAPI_BR_INS [Branches]"] < counters["instructions"]
    # The machine's cores run at 2.1 GHz.
    assert report["regions"][0]["frequency_mhz"] == pytest.approx(2100, rel=0.01)
    assert counters["page_faults"] is None
    assert "memory" not in [finding["kind"] for finding in report["findings"]]


def test_extraes_samples_give_a_profile(parallax, corpus):
    trace = corpus / "paraver/bt-sampled-multiplexed/bt.B.models.prv"
    profile = parallax.json("profile", trace)
    hottest = profile["sampled"]["functions"][0]
    # The .pcf gives this function the value 8.
    assert (hottest["name"], hottest["samples"]) == (
        "binvcrhs",
        trace.read_text().count(":30000000:8:"),
    )
    sampled = sum(line["self_s"] for line in profile["sampled"]["functions"])
    assert sampled == pytest.approx(profile["run"]["elapsed_s"], rel=0.01)
    assert profile["lines"][0]["file"] == "solve_subs.f"
