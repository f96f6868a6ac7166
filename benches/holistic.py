"""holistic.py VIDEO...: the whole service against MediaPipe Holistic's landmarks alone, in turns.

The videos are joined at 30 frames a second, and must be 640x480.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import fewsign, ffmpeg, row
from mediapipe.python.solutions.holistic import Holistic

ROUNDS = 3


def holistic(frames: np.ndarray) -> tuple[float, float]:
    """Seconds of CPU and of wall time, without start-up or decoding."""
    with Holistic() as graph:
        cpu, wall = time.process_time(), time.perf_counter()
        for frame in frames:
            graph.process(frame)
        return time.process_time() - cpu, time.perf_counter() - wall


def main(videos: list[str], work: Path) -> None:
    inputs = [word for video in videos for word in ("-i", video)]
    ffmpeg(*inputs, "-filter_complex", f"concat=n={len(videos)}", "-r", 30, work / "film.y4m")
    ffmpeg("-i", work / "film.y4m", "-pix_fmt", "rgb24", work / "film.rgb")
    frames = np.fromfile(work / "film.rgb", np.uint8).reshape(-1, 480, 640, 3)
    rounds = []
    for _ in range(ROUNDS):
        ours = fewsign("run", "--starter", "--input", work / "film.y4m")
        rounds.append((ours.cpu, ours.wall, *holistic(frames)))
    cpu, wall, their_cpu, their_wall = (1000 * statistics.median(times) / len(frames) for times in zip(*rounds))
    row(f"ms a frame, over {len(frames)}", "Fewsign", "Holistic", "times less")
    row("CPU", cpu, their_cpu, their_cpu / cpu)
    row("wall time", wall, their_wall, their_wall / wall)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:], Path(folder))
