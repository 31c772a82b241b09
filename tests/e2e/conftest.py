"""Building and recording real MPI programs, under each MPI that is installed."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
INCLUDE = Path(__file__).parents[2] / "include"
COMPILERS = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpifort", ".F90": "mpifort"}

os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_odls_base_sigkill_timeout="0",
    # Looking for network cards takes longer than most of these jobs.
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_osc="sm,pt2pt",
)


class Mpi:
    def __init__(self, family, folder):
        self.family = family
        self.folder = folder
        self.built = {}

    def build(self, source, *flags, name=None):
        """Compiles a file of programs/, or any other path, once."""
        source = PROGRAMS / source
        key = (source, flags, name)
        if key not in self.built:
            folder = self.folder / str(len(self.built))
            folder.mkdir(exist_ok=True)
            output = folder / (name or source.stem)
            compiler = f"{COMPILERS[source.suffix]}.{self.family}"
            command = [compiler, "-g", "-O2", "-w", source, "-o", output, *flags]
            subprocess.run(command, cwd=folder, check=True)
            self.built[key] = output
        return self.built[key]

    def run(self, ranks, *command):
        """The command line that starts `command` on `ranks` ranks."""
        return [f"mpirun.{self.family}", "-n", str(ranks), *map(str, command)]


@pytest.fixture(scope="session")
def mpis(build_dir, tmp_path_factory):
    known = {}

    def get(family):
        backend = build_dir / f"lib/parallax/libparallax-{family}.so"
        if not backend.exists() or not shutil.which(f"mpirun.{family}"):
            pytest.skip(f"{family} is not installed")
        return known.setdefault(family, Mpi(family, tmp_path_factory.mktemp(family)))

    return get


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request, mpis):
    return mpis(request.param)


@pytest.fixture
def openmpi(mpis):
    """For Debian's applications, which are built for Open MPI alone."""
    return mpis("openmpi")


@pytest.fixture
def mpich(mpis):
    """For MPI 4, which Debian's Open MPI lacks."""
    return mpis("mpich")


@pytest.fixture(scope="session")
def compile_program(tmp_path_factory):
    """Builds files of programs/, or any others, without MPI and once."""
    built = {}

    def build(compiler, *arguments):
        if (compiler, arguments) not in built:
            folder = tmp_path_factory.mktemp(compiler.replace("+", "x"))
            words = [word if str(word).startswith("-") else PROGRAMS / word for word in arguments]
            output = folder / [word for word in words if isinstance(word, Path)][-1].stem
            command = [compiler, "-g", "-O2", "-w", f"-I{INCLUDE}", *words, "-o", output]
            subprocess.run(command, cwd=folder, check=True)
            built[compiler, arguments] = output
        return built[compiler, arguments]

    return build


class Recording:
    """What `record` printed, and the report on the run."""

    def __init__(self, parallax, result=None, name="run"):
        self.parallax = parallax
        self.name = name
        self.result = result
        self.report = parallax.json("report", name)
        self.run = self.report["run"]
        self.messages = self.report["messages"]
        self.calls = {call["name"]: call for call in self.report["mpi_calls"]}
        self.counts = {name: call["count"] for name, call in self.calls.items()}
        self.warnings = " ".join(self.run["warnings"])
        self.matrix = {
            (cell["from"], cell["to"]): (cell["count"], cell["bytes"])
            for cell in self.messages["matrix"]
        }

    def profile(self, *options):
        """The exact profile's lines by name."""
        lines = self.parallax.json("profile", self.name, *options)["functions"]
        return {line["name"]: line for line in lines if line["calls"] is not None}

    def visits(self, *options):
        return {name: line["calls"] for name, line in self.profile(*options).items()}

    def sites(self, name):
        return [site for site in self.report["call_sites"] if site["name"] == name]


@pytest.fixture
def record(parallax):
    def run(command, *options, status=0, timeout=120):
        arguments = ["record", "-o", "run", *options, "--", *command]
        return Recording(parallax, parallax(*arguments, status=status, timeout=timeout))

    return run


@pytest.fixture
def reopen(parallax):
    return lambda name="run": Recording(parallax, name=name)


@pytest.fixture
def marked_line():
    """The number of the one line of a test program that holds `mark`."""

    def find(source, mark):
        lines = (PROGRAMS / source).read_text().splitlines()
        (number,) = [index + 1 for index, line in enumerate(lines) if line.endswith(mark)]
        return number

    return find


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
