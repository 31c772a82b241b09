"""Times the naming of addresses, and `profile` and `report` on generated samples."""

import json
import subprocess
import tempfile
from pathlib import Path

from harness import argument_parser, measure, print_table, typical

# Ranks, samples and addresses.
RUNS = [(1, 1_000, 100), (1, 1_000, 20_000), (2, 10**6, 5_000), (256, 10**6, 5_000)]
FUNCTIONS = 30
FUNCTION = """
struct Item{n} {{ double key; int rest[{n} + 1]; }};
double work{n}(std::vector<Item{n}>& items, std::map<int, Item{n}>& known) {{
  std::sort(items.begin(), items.end(), [](auto& a, auto& b) {{ return a.key < b.key; }});
  for (auto& item : items) known[item.rest[0]] = item;
  return items[0].key;
}}"""


def build_library(folder: Path) -> tuple[Path, range]:
    """One large unit of optimised C++, and the addresses of its code."""
    source = "".join(f"#include <{name}>\n" for name in ("algorithm", "map", "vector"))
    source += "".join(FUNCTION.format(n=n) for n in range(FUNCTIONS))
    library = folder / "libwork.so"
    flags = ["-g", "-O2", "-shared", "-fPIC", "-Wl,--build-id=none", "-x", "c++", "-"]
    subprocess.run(["g++", *flags, "-o", library], input=source, text=True, check=True)
    sections = measure(["size", "-A", library]).output.splitlines()
    _, size, start = next(line for line in sections if line.startswith(".text")).split()
    return library, range(int(start) + 1, int(start) + int(size))


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    parallax = options.build_dir / "bin/parallax"
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        library, code = build_library(Path(scratch))
        run = Path(scratch) / "run.plx"
        for ranks, samples, count in RUNS:
            addresses = " ".join(str(code[n * len(code) // count]) for n in range(count))
            write = [options.build_dir / "bench/samples_run", run, ranks, samples, library]
            subprocess.run(list(map(str, write)), input=addresses, text=True, check=True)
            profile = json.loads(measure([parallax, "profile", run, "--json"]).output)
            counted = sum(line["samples"] for line in profile["sampled"]["functions"])
            if counted != samples // ranks * ranks:
                raise RuntimeError(f"counted {counted} of {samples} samples")
            row = [f"{number:,}" for number in (ranks, samples, count)]
            for command in ("profile", "report"):
                result = typical(
                    [measure([parallax, command, run]) for _ in range(options.repeats)]
                )
                row += [f"{result.seconds:.3f} s", f"{result.peak_mib:.0f} MiB"]
            rows.append(row)
    print_table(["Ranks", "Samples", "Addresses", "profile", "Peak", "report", "Peak"], rows)


if __name__ == "__main__":
    main()
