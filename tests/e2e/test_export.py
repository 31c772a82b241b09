"""The export command, and what happens to its OTF2 when that is damaged."""

import csv
import random
import resource
import signal
import subprocess
from collections import defaultdict

import pytest

# Rank 0 sends 64 bytes in MPI_Send from 1 to 2 ms. Rank 1 receives them from 0.5 to 3 ms.
TRACE = """\
#Paraver (01/01/2026 at 00:00):4000000_ns:1(2):1:2(1:1,1:1)
1:1:1:1:1:0:1000000:1
1:2:1:2:1:0:500000:1
1:2:1:2:1:500000:3000000:3
2:2:1:2:1:500000:50000001:2
1:1:1:1:1:1000000:2000000:4
2:1:1:1:1:1000000:50000001:1
3:1:1:1:1:1000000:2000000:2:1:2:1:500000:3000000:64:7
1:1:1:1:1:2000000:4000000:1
2:1:1:1:1:2000000:50000001:0
1:2:1:2:1:3000000:4000000:1
2:2:1:2:1:3000000:50000001:0
"""
FORMATS = {"otf2": "out.otf2", "perfetto": "out.pftrace", "csv": "out.csv", "parallax": "out.plx"}


@pytest.fixture
def export(parallax):
    (parallax.folder / "in.prv").write_text(TRACE)

    def run(format, *options, output=None, status=0):
        path = output or FORMATS[format]
        return parallax("export", "in.prv", "--to", format, "-o", path, *options, status=status)

    return run


def snapshot(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "cache" not in path.parts
    }


@pytest.mark.parametrize("format", FORMATS)
def test_only_force_replaces_an_earlier_export(parallax, export, format):
    export(format)
    before = snapshot(parallax.folder)
    assert "Use --force" in export(format, "--ranks", "1", status=1).stderr
    assert snapshot(parallax.folder) == before
    assert "1 rank," in export(format, "--ranks", "1", "--force").stdout
    after = snapshot(parallax.folder)
    assert after != before and set(after) <= set(before)


@pytest.mark.parametrize("format", FORMATS)
def test_force_spares_other_files(parallax, export, format):
    (parallax.folder / FORMATS[format]).write_text("my thesis")
    before = snapshot(parallax.folder)
    assert "not an earlier export" in export(format, "--force", status=1).stderr
    assert snapshot(parallax.folder) == before


def test_force_spares_the_input_and_a_folder_with_other_files(parallax, export):
    export("parallax")
    export("otf2")
    (parallax.folder / "link.plx").symlink_to("out.plx")
    (parallax.folder / "out/notes.txt").write_text("mine")
    before = snapshot(parallax.folder)
    for source, format, output in [
        ("out.plx", "parallax", "./out.plx"),
        ("link.plx", "parallax", "out.plx"),
        ("out.otf2", "otf2", "out.otf2"),
        ("in.prv", "csv", "in.pcf"),
    ]:
        result = parallax("export", source, "--to", format, "-o", output, "--force", status=1)
        assert "would change the input" in result.stderr
    assert "not an earlier export" in export("otf2", "--force", status=1).stderr
    assert snapshot(parallax.folder) == before


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_write_leaves_nothing(parallax, export, format):
    def forbid_growth():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    export("parallax", output="in.plx")
    before = set(parallax.folder.iterdir())
    command = [parallax.program, "export", "in.plx", "--to", format, "-o", FORMATS[format]]
    result = subprocess.run(
        command, cwd=parallax.folder, capture_output=True, text=True, preexec_fn=forbid_growth
    )
    assert result.returncode == 1 and "too large" in result.stderr
    assert result.stderr.count("\n") == 1
    assert set(parallax.folder.iterdir()) == before


def test_mistakes_are_wrong_usage(export):
    assert "--to takes" in export("excel", output="x", status=2).stderr
    assert "last rank of the run is 1" in export("csv", "--ranks", "0-2", status=2).stderr
    assert "outside the run" in export("csv", "--window", "5:6", status=2).stderr


def test_csv_holds_the_chosen_ranks_and_time(parallax, export):
    export("csv", "--ranks", "1", "--window", "0.001:0.0035")
    with open(parallax.folder / "out.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["name"] == "MPI_Recv"]
    call, receive = (next(r for r in rows if r["record"] == kind) for kind in ("call", "receive"))
    assert {row["rank"] for row in rows} == {"1"}
    assert (float(call["begin_s"]), float(call["time_s"])) == (0.001, 0.002)
    assert (receive["peer"], receive["tag"], receive["bytes"]) == ("0", "7", "64")


def fields(message):
    """The values in a protobuf message, by field number."""
    found, position = defaultdict(list), 0

    def varint():
        nonlocal position
        value = shift = 0
        while True:
            byte = message[position]
            value, shift, position = value | (byte & 127) << shift, shift + 7, position + 1
            if byte < 128:
                return value

    while position < len(message):
        number, wire = divmod(varint(), 8)
        if wire == 0:
            found[number].append(varint())
            continue
        size = 8 if wire == 1 else varint()
        start, position = position, position + size
        found[number].append(message[start:position])
    return found


def test_perfetto_has_slices_and_an_arrow_between_them(parallax, export):
    export("perfetto")
    packets = [fields(each) for each in fields((parallax.folder / "out.pftrace").read_bytes())[1]]
    interned = next(fields(packet[12][0]) for packet in packets if packet[12])
    names = {fields(name)[1][0]: fields(name)[2][0].decode() for name in interned[2]}
    stacks, slices, arrows = defaultdict(list), {}, defaultdict(list)
    for time, event in [(p[8][0], fields(p[11][0])) for p in packets if p[11]]:
        kind, track = event[9][0], event[11][0]
        if kind == 1:
            stacks[track].append((names[event[10][0]], time))
        elif kind == 2:
            name, begin = stacks[track].pop()
            slices[name] = (track, begin, time)
        for flow in event[47] + event[48]:
            arrows[flow].append((track, time))
    assert not any(stacks.values())
    send, receive = slices["MPI_Send"], slices["MPI_Recv"]
    assert (send[1:], receive[1:]) == ((1000000, 2000000), (500000, 3000000))
    assert list(arrows.values()) == [[(send[0], 1000000), (receive[0], 2999999)]]


def test_otf2_goes_into_a_folder_and_reads_without_a_warning(parallax, export):
    export("otf2", output="new/folder")
    anchor = parallax.folder / "new/folder/traces.otf2"
    printed = subprocess.run(["otf2-print", "-A", anchor], capture_output=True, text=True)
    assert (printed.returncode, printed.stderr) == (0, "")
    assert parallax.json("report", "new/folder")["messages"]["bytes"] == 64


@pytest.mark.parametrize("name", ["out.otf2", "out.def", "out/1.evt", "out/1.def"])
@pytest.mark.parametrize("fault", ["missing", "empty", "cut", "text"])
def test_a_broken_otf2_file_is_named_in_one_line(parallax, export, name, fault):
    export("otf2")
    file = parallax.folder / name
    content = {"empty": b"", "cut": file.read_bytes()[:-9], "text": TRACE.encode()[1:]}
    file.unlink() if fault == "missing" else file.write_bytes(content[fault])
    message = parallax("report", "out.otf2", status=1).stderr
    assert message.startswith("parallax: ") and message.count("\n") == 1 and name in message


def test_changed_bytes_in_otf2_never_crash(parallax, export):
    export("otf2")
    chance = random.Random(1)
    refused = 0
    for name in ["out.otf2", "out.def", "out/1.evt"] * 40:
        file = parallax.folder / name
        intact = file.read_bytes()
        changed = bytearray(intact)
        changed[chance.randrange(len(changed))] = chance.choice([0, 255, chance.randrange(256)])
        file.write_bytes(changed)
        result = parallax("report", "out.otf2", status=None, timeout=20)
        file.write_bytes(intact)
        assert result.returncode in (0, 1)
        assert all(line.startswith("parallax: ") for line in result.stderr.splitlines())
        refused += result.returncode
    assert refused > 20
