"""The recorder never changes, hangs or ends the job."""

import os
import shutil
import signal
import subprocess

import pytest


def plain(command, folder):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def own_lines(result):
    return [line for line in result.stderr.splitlines() if line.startswith("parallax:")]


def test_error_returns_and_exit_status(mpi, record, tmp_path):
    command = mpi.run(2, mpi.build("manners.c"), "errors")
    alone = plain(command, tmp_path)
    assert alone.returncode == 7 and "0" not in alone.stdout.split()
    recording = record(command, status=7)
    assert recording.result.stdout == alone.stdout
    assert (recording.messages["count"], recording.messages["unmatched"]) == (2, 0)


@pytest.mark.parametrize("linking", ["-Wl,-z,lazy", "-Wl,-z,now", "-no-pie"])
def test_a_program_sees_the_functions_that_its_mpi_has(mpi, record, tmp_path, linking):
    command = mpi.run(1, mpi.build("manners.c", linking), "asks_for_functions")
    recording = record(command)
    assert recording.result.stdout == plain(command, tmp_path).stdout
    assert (recording.counts["MPI_Barrier"], recording.counts["MPI_Finalize"]) == (1, 1)


def test_no_file_may_be_written(parallax, tmp_path):
    result = plain(["sh", "-c", f"ulimit -f 0; exec {parallax.program} record echo fine"], tmp_path)
    assert (result.returncode, result.stdout) == (0, "fine\n")


def test_errno(mpi, record):
    assert record(mpi.run(1, mpi.build("manners.c"), "errno_kept")).result.stdout == "0\n"


def test_recording_goes_on_after_a_jump_out_of_mpi(mpi, record):
    recording = record(mpi.run(1, mpi.build("manners.c"), "handler_jumps"))
    assert recording.counts["MPI_Sendrecv"] == 10
    assert recording.run["complete"]


def test_a_signal_handler_that_exits_while_the_recorder_writes(mpi, record):
    command = mpi.run(1, mpi.build("manners.c"), "exits_in_a_handler")
    recording = record(command, status=6, timeout=60)
    assert "exited without MPI_Finalize" in recording.warnings


def test_scripts_and_children_leave_one_stream_for_each_rank(mpi, record, tmp_path):
    (tmp_path / "rank.sh").write_text(f"date >/dev/null\n{mpi.build('manners.c')} children\n:\n")
    recording = record(["sh", "-c", " ".join(mpi.run(2, "sh", "rank.sh"))])
    assert recording.result.stdout == "3\n"
    assert (recording.run["threads"], recording.counts["MPI_Sendrecv"]) == (2, 40)
    assert len(list((tmp_path / "run").iterdir())) == 3
    assert recording.run["complete"]


def test_a_descriptor_that_the_program_took_is_left_alone(mpi, record, tmp_path):
    recording = record(mpi.run(1, mpi.build("manners.c"), "takes_descriptors"))
    assert (tmp_path / "own").stat().st_size == 0
    assert recording.counts["MPI_Sendrecv"] == 50_000
    assert recording.run["complete"]


def test_another_tool_keeps_its_place(mpi, record):
    tool = mpi.build("other_tool.c", "-shared", "-fPIC", name="libtool.so")
    recording = record(mpi.run(1, mpi.build("ring.c", "-Wl,--no-as-needed", tool)))
    assert "the other tool saw it" in recording.result.stdout
    assert recording.counts["MPI_Allreduce"] == 1


def test_a_program_built_with_asan(mpi, record, parallax):
    parallax.env["ASAN_OPTIONS"] = "detect_leaks=0"
    assert record(mpi.run(1, mpi.build("ring.c", "-fsanitize=address"))).counts["MPI_Isend"] == 10


def test_an_unknown_mpi(mpi, parallax):
    library = mpi.build("other_mpi.c", "-shared", "-fPIC", "-Wl,--as-needed", name="libother.so")
    program = mpi.build("other_mpi.c", "-DPROGRAM", "-Wl,--as-needed", library)
    result = parallax("record", "-o", "run", "--", program, status=5)
    assert result.stdout == "178\n"
    (message,) = own_lines(result)
    assert "libother.so" in message and "neither Open MPI nor" in message


def test_a_static_program(mpi, parallax, tmp_path):
    (tmp_path / "static.c").write_text('#include <stdio.h>\nint main() { puts("fine"); }\n')
    subprocess.run(["cc", "-static", "static.c", "-o", "static"], cwd=tmp_path, check=True)
    result = parallax("record", "-o", "run", "--", *mpi.run(2, "./static"))
    assert result.stdout == "fine\nfine\n"
    (message,) = own_lines(result)
    assert "./static is linked statically" in message
    assert not (tmp_path / "run").exists()


def test_a_mistyped_command(mpi, parallax, tmp_path):
    result = parallax("record", "-o", "run", "--", "mpirnu", "-n", "2", status=127)
    assert result.stderr == "parallax: cannot run mpirnu: No such file or directory\n"
    command = mpi.run(2, "./no-such-program")
    result = parallax("record", "--", *command, status=plain(command, tmp_path).returncode)
    (message,) = own_lines(result)
    assert "nothing was recorded" in message
    assert not list(tmp_path.glob("run*"))


def test_an_unwritable_folder(mpi, parallax):
    result = parallax("record", "-o", "/proc/run", "--", *mpi.run(2, mpi.build("ring.c")))
    assert result.stdout == "10 2 T\n"
    (message,) = own_lines(result)
    assert "nothing will be recorded" in message and "/proc/run" in message


def test_a_limit_on_file_size(mpi, record):
    recording = record(mpi.run(1, mpi.build("manners.c"), "file_size_limit"))
    assert (recording.counts["MPI_Sendrecv"], recording.counts["MPI_Barrier"]) == (10**6, 1)
    assert "File too large" in recording.warnings
    assert not recording.run["complete"]


@pytest.mark.parametrize("size", ["7600k", "200k"], ids=["after_the_start", "at_the_start"])
def test_a_full_disk(mpi, parallax, reopen, tmp_path, size):
    namespace = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if plain([*namespace, "true"], tmp_path).returncode != 0:
        pytest.skip("a private mount is not allowed here")
    job = " ".join(mpi.run(2, mpi.build("manners.c"), "busy_together"))
    script = f"""mkdir small && mount -t tmpfs -o size={size} none small &&
                 {parallax.program} record -o small/run -- {job} && cp -r small/run run"""
    result = plain([*namespace, "sh", "-c", script], tmp_path)
    assert result.returncode == 0, result.stderr
    assert "No space left" in result.stderr
    recording = reopen()
    assert not recording.run["complete"]
    if size == "7600k":
        assert recording.counts["MPI_Sendrecv"] == 2 * 10**6


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_job_once(mpi, parallax, tmp_path, send):
    command = [parallax.program, "record", "--", mpi.build("signal_counter.c")]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as job:
        assert job.stdout.readline() == "ready\n"
        send(job.pid, signal.SIGUSR1)
        assert job.stdout.read() == "1\n"


def test_death_by_a_signal_is_passed_on(parallax):
    parallax("record", "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)


def test_the_recorder_needs_libc_alone_and_exports_little(build_dir):
    folder = build_dir / "lib/parallax"
    # Those that join Parallax itself to an MPI never enter the user's process.
    libraries = set(folder.glob("*.so")) - set(folder.glob("libparallax-mpi-*.so"))
    assert len(libraries) >= 2 and shutil.which("readelf")
    for library in libraries:
        dynamic = plain(["readelf", "-d", library], build_dir).stdout.splitlines()
        needed = [line.split("[")[1] for line in dynamic if "NEEDED" in line]
        assert all(name.startswith(("libc.", "libm.", "ld-", "libparallax.")) for name in needed)
        symbols = plain(["nm", "-DjC", "--defined-only", library], build_dir).stdout.splitlines()
        ours = ("MPI_Init", "PMPI_Init", "GOMP_parallel", "__cyg_profile_func_", "parallax")
        foreign = {name for name in symbols if not name.startswith(ours)}
        assert foreign <= {"dlclose", "ompt_start_tool", "__asan_default_options"}
