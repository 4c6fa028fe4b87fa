#!/usr/bin/env python3
"""Compares the time that `warpscope record` and the PyTorch profiler add to a script of many small launches.

Usage: record_overhead.py WARPSCOPE [LAUNCHES]      (needs a GPU and PyTorch)
"""
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 5


def workload(launches, profile_to):
    """Prints the seconds that the launches take in the loop, at the pace of its median round."""
    import torch

    values = torch.ones(1024, device="cuda")
    values.add_(1)
    torch.cuda.synchronize()
    with torch.profiler.profile() if profile_to else contextlib.nullcontext() as profiler:
        rounds = []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            for _ in range(launches // ROUNDS):
                values.add_(1)
            torch.cuda.synchronize()
            rounds.append(time.perf_counter() - start)
    if profile_to:
        profiler.export_chrome_trace(profile_to)
    print(ROUNDS * statistics.median(rounds))


def measure(command):
    start = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(output.split()[-1]), time.perf_counter() - start


def compare(warpscope, launches):
    with tempfile.TemporaryDirectory() as folder:
        script = [__file__, "--workload", str(launches)]
        measure([sys.executable, __file__, "--workload", "1", ""])  # Brings PyTorch into the file cache.
        plain = measure([sys.executable, *script, ""])
        print(f"{launches} launches: loop {plain[0]:.3f} s, whole process {plain[1]:.2f} s")
        for name, command in [
            ("warpscope record", [warpscope, "record", "-o", f"{folder}/ours.json", sys.executable, "--", *script, ""]),
            ("PyTorch profiler", [sys.executable, *script, f"{folder}/theirs.json"]),
        ]:
            loop, whole = measure(command)
            print(f"{name} adds {(loop - plain[0]) / launches * 1e6:.2f} us a launch, {whole - plain[1]:.2f} s in all")


if __name__ == "__main__":
    if sys.argv[1] == "--workload":
        workload(int(sys.argv[2]), sys.argv[3])
    else:
        compare(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 20_000)
