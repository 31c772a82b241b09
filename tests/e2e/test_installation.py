"""An installation that was moved: its program, CMake package, man pages and completion."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def output(*command, status=0, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(build_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    output("cmake", "--install", build_dir, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def parallax(parallax, prefix):
    parallax.program = prefix / "bin/parallax"
    return parallax


@pytest.fixture(scope="module")
def options_of(prefix):
    """Each command's long options, as --help gives them."""
    program = prefix / "bin/parallax"
    listed = re.split("subcommands:", output(program, "--help"), flags=re.I)[1]
    found = {}
    for command in re.findall(r"^  (\w+)  ", listed, re.M):
        text = output(program, command, "--help")
        names = re.findall(r"^ {2,10}(-[\w-]+(?:, *-[\w-]+)*)", text, re.M)
        found[command] = set(re.findall(r"--[\w-]+", " ".join(names)))
    assert {"--output", "--force", "--help"} < found["record"] and "doctor" in found
    return found


def build_project(source, prefix, folder):
    output("cmake", "-S", source, "-B", folder, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", folder)
    return folder


def test_a_program_reads_a_run_with_the_library(prefix, parallax, record, mpich, tmp_path):
    record(mpich.run(2, mpich.build("ring.c"), 7))
    example = prefix / "share/doc/parallax/examples/reader"
    program = build_project(example, prefix, tmp_path / "build") / "sent_bytes"
    sent = output(program, tmp_path / "run", env=parallax.env)
    assert sent == f"MPI_Isend {2 * 7 * 4}\nMPI_Sendrecv {2 * 4}\n"
    parallax("export", "run", "--to", "otf2", "-o", "trace")
    assert output(program, tmp_path / "trace", env=parallax.env) == sent


def test_a_c_project_finds_the_region_header(prefix, record, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.22)
        project(named C)
        find_package(parallax REQUIRED)
        file(READ ${parallax_FORTRAN_MODULE} module)
        add_executable(named named.c)
        target_link_libraries(named PRIVATE parallax::regions)
        """
    )
    (tmp_path / "named.c").write_text(
        '#include <parallax.h>\nint main(void) { parallax_begin("step"); parallax_end("step"); }\n'
    )
    program = build_project(tmp_path, prefix, tmp_path / "build") / "named"
    assert record([program]).visits()["step"] == 1


def test_the_program_needs_no_mpi_and_names_no_build_folder(prefix, build_dir):
    assert "libmpi" not in output("ldd", prefix / "bin/parallax")
    for library in prefix.glob("lib/parallax/*.so"):
        assert "libmpi" not in output("readelf", "--dynamic", library)
    for config in prefix.glob("lib/cmake/parallax/*"):
        assert str(build_dir) not in config.read_text() and str(ROOT) not in config.read_text()


def test_the_licence_of_each_package_in_the_page_is_installed(prefix):
    for package in json.loads((ROOT / "web/package.json").read_text())["dependencies"]:
        (text,) = (prefix / "share/doc/parallax/licences" / package).iterdir()
        assert "Copyright" in text.read_text()


def test_each_command_has_a_man_page_with_its_options(prefix, options_of):
    def page(name):
        command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", f"share/man/man1/{name}.1"]
        result = subprocess.run(command, cwd=prefix, capture_output=True, text=True, check=True)
        assert result.stderr == ""
        return result.stdout

    overview = page("parallax")
    assert "--write-manual" not in overview
    for command, options in options_of.items():
        assert f"parallax-{command}(1)" in overview
        assert options <= set(re.findall(r"--[\w-]+", page(f"parallax-{command}")))
    assert "parallax record [OPTIONS] -- COMMAND..." in page("parallax-record")
    assert "parallax export [OPTIONS] --to FORMAT -o PATH RUN" in page("parallax-export")


def test_bash_completes_commands_options_and_files(prefix, options_of):
    def complete(line):
        script = """source "$1"; shift
            compopt() { echo FILES; }
            COMP_WORDS=(parallax "$@") COMP_CWORD=$#
            _parallax parallax "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
            echo "${COMPREPLY[@]}" """
        file = prefix / "share/bash-completion/completions/parallax"
        return set(output("bash", "-c", script, "bash", file, *line.split(" ")).split())

    assert complete("") == set(options_of)
    assert complete("re") == {"record", "report"}
    assert complete("--") == {"--help", "--version"}
    for command, options in options_of.items():
        assert complete(f"{command} --") == options
    assert complete("report ") == complete("record -o ") == {"FILES"}
    assert complete("report --window ") == complete("report --window = ") == set()
    assert "readelf" in complete("record -- readel")
    assert complete("record -- mpirun --") == {"FILES"}


def test_only_a_bundled_installation_passes_as_portable(prefix):
    check = ROOT / "scripts/check-portable"
    if (prefix / "lib/parallax/bundled").exists():
        assert "Faults: 0" in output(check, prefix)
        return
    faults = output(check, prefix, status=1)
    assert "bin/parallax: needs libzstd.so.1, which is not bundled" in faults
    if "GLIBC_2.34" in output("readelf", "--version-info", prefix / "bin/parallax"):
        assert "bin/parallax: needs GLIBC_2.34" in faults
    assert "needs GLIBC_2.2.5" not in faults and "into the user's program" not in faults


def test_a_mistyped_group_installs_no_packages(tmp_path):
    # Nothing seems to be missing, so that a failure of this test installs nothing either.
    query = tmp_path / "dpkg-query"
    query.write_text("#!/bin/sh\necho installed\n")
    query.chmod(0o755)
    output(
        ROOT / "scripts/install-packages",
        "tests",
        status=2,
        env={"PATH": f"{tmp_path}:/usr/bin:/bin"},
    )


def test_the_debian_package_depends_on_libraries_but_on_no_mpi(build_dir, prefix, tmp_path):
    if not shutil.which("dpkg-shlibdeps") or (prefix / "lib/parallax/bundled").exists():
        pytest.skip("this build makes no Debian package")
    output("cpack", "--config", build_dir / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("parallax_*.deb")
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert "libzstd1" in depends and "mpi" not in depends
    assert output("dpkg-deb", "--field", package, "Maintainer").strip()
    files = output("dpkg-deb", "--contents", package)
    for name in "bin/parallax", "lib/parallax/libparallax.so", "share/zsh/vendor-completions/":
        assert f"./usr/{name}" in files
