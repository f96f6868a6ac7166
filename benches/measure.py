"""Runs the release binary, and measures what it takes."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release/fewsign"


@dataclass
class Cost:
    cpu: float
    wall: float
    lines: list[dict[str, Any]]


def fewsign(*arguments: object, config: str = "") -> Cost:
    """Times are in seconds, and include start-up and any ffmpeg that it runs."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(config, file=file, flush=True)
        command = [str(BINARY), "--config", file.name, *map(str, arguments)]
        before, started = os.times(), time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
        wall, after = time.perf_counter() - started, os.times()
    if done.returncode:
        raise SystemExit(done.stderr)
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(cpu, wall, [json.loads(line) for line in done.stdout.splitlines()])


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-y", "-v", "error", *map(str, arguments)], check=True)


def row(*cells: object) -> None:
    """A line of a Markdown table."""
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
