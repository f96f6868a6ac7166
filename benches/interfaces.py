"""Each command on small and large inputs, and the service's memory, start-up and idle cost.

Every input is made from the drawn signer.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from measure import BINARY, fewsign, ffmpeg, row

FRAMES = 390
CLIP_FRAMES = 66
"""The demo's first sign."""


def corpus(name: str, clips: int, signs: int) -> str:
    """The first sign again and again, with noise."""
    points = np.load("points/points.npz")["points"][:CLIP_FRAMES:2]
    rng = np.random.default_rng(0)
    os.mkdir(name)
    with open(f"{name}/clips.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["clip", "gloss", "start", "frames", "fps", "width", "height"])
        table.writerows([i, i % signs, i * len(points), len(points), 15, 640, 480] for i in range(clips))
    noisy = [points + rng.normal(0, 0.004, (1, 75, 2)) for _ in range(clips)]
    np.savez(f"{name}/points.npz", points=np.concatenate(noisy).astype(np.float16))
    return name


def pictures() -> None:
    row("`run`", "ms of CPU a frame", "glosses, of 5")
    formats = [f"-s {size} a.y4m" for size in ("320x240", "640x480")] + ["-vf scale=1440:1080,pad=1920:1080:240 a.y4m"]
    formats += [f"-pix_fmt {kind} a.y4m" for kind in ("yuv422p", "yuv444p", "gray")] + ["a.mp4", "-c:v mjpeg a.avi"]
    for options in formats:
        words = options.split()
        ffmpeg("-i", "demo.y4m", *words)
        cost = fewsign("run", "--store", "demo.db", "--input", words[-1])
        row(options, 1000 * cost.cpu / FRAMES, sum("gloss" in line for line in cost.lines))


def stores() -> None:
    row("seconds, with examples", "`enroll`", "`signs list`", "`signs check`", "`run`, to its first frame and exit")
    ffmpeg("-i", "demo.y4m", "-frames:v", 1, "one.y4m")
    for examples in (1, 100, 1000, 8192):
        store = ("--store", f"{examples}.db")
        taught = fewsign("enroll", *store, "--corpus", corpus(f"taught{examples}", examples, -(-examples // 4)))
        start = min(fewsign("run", *store, "--input", "one.y4m").wall for _ in range(5))
        row(examples, taught.wall, *(fewsign("signs", job, *store).wall for job in ("list", "check")), start)
    row("seconds, with examples", "`signs export`", "`signs import`", "`signs rename`", "`status`")
    for examples in (1, 100, 1000, 8192):
        own, copy = ("--store", f"{examples}.db"), ("--store", f"copy{examples}.db")
        jobs = [("signs", "export", f"set{examples}.db", *own), ("signs", "import", f"set{examples}.db", *copy)]
        row(examples, *(fewsign(*job).wall for job in [*jobs, ("signs", "rename", "0", "x", *copy), ("status", *copy)]))
    row("clips", "`classify`, with 8,192 examples", "`run`, with the demo's")
    for clips in (10, 1000, 10000):
        name = corpus(f"asked{clips}", clips, 1)
        played = fewsign("run", "--store", "demo.db", "--input", name)
        row(clips, fewsign("classify", "--store", "8192.db", name).wall, played.wall)


def videos() -> None:
    row("clips", "`extract`, wall", "CPU")
    ffmpeg("-i", "demo.y4m", "-frames:v", CLIP_FRAMES, "clip.mp4")
    for clips in (10, 100):
        os.makedirs(f"videos{clips}/sign")
        for index in range(clips):
            os.link("clip.mp4", f"videos{clips}/sign/{index}.mp4")
        cost = fewsign("extract", f"videos{clips}", "-o", f"extracted{clips}")
        row(clips, cost.wall, cost.cpu)


def idle() -> None:
    row("scene", "ms of CPU a second")
    ffmpeg("-i", "demo.y4m", "-vf", "drawbox=c=gray:t=fill,noise=alls=6:allf=t", "empty.y4m")
    started = fewsign("run", "--store", "demo.db", "--input", "one.y4m").cpu
    for name in ("demo.y4m", "empty.y4m"):
        cpu = min(fewsign("run", "--store", "demo.db", "--input", name).cpu for _ in range(3))
        row(name, 1000 * (cpu - started) * 30 / FRAMES)


def throttled() -> None:
    """A piped camera in real time, with the service on one core beside busy loops."""
    row("share of a core", "glosses, of 5", "most ms from a frame to its gloss")
    header, _, frames = Path("demo.y4m").read_bytes().partition(b"\n")
    size, pinned = len(frames) // FRAMES, ["taskset", "-c", "0"]
    command = [*pinned, str(BINARY), "--config", os.devnull, "run", "--store", "demo.db", "--input", "-", "--live"]
    for loops in (0, 3, 7):
        busy = [subprocess.Popen([*pinned, "sh", "-c", "while :; do :; done"]) for _ in range(loops)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
            assert service.stdin and service.stdout
            time.sleep(3)
            stamped = ThreadPoolExecutor().submit(list, ((time.monotonic(), line) for line in service.stdout))
            started = time.monotonic()
            service.stdin.write(header + b"\n")
            for frame in range(FRAMES):
                time.sleep(max(0, started + frame / 30 - time.monotonic()))
                service.stdin.write(frames[frame * size : (frame + 1) * size])
            service.stdin.close()
            glosses = [(at, json.loads(line)) for at, line in stamped.result() if b"gloss" in line]
        for loop in busy:
            loop.kill()
        lags = [1000 * (at - started) - event["at_ms"] for at, event in glosses]
        row(f"1/{loops + 1}", len(glosses), round(max(lags, default=0)))


def memory(minutes: int) -> None:
    """Loops the demo's video through a service with a full store."""
    row("minutes of video", "MB resident", "at most")
    header, _, frames = Path("demo.y4m").read_bytes().partition(b"\n")
    command = [str(BINARY), "--config", os.devnull, "run", "--store", "8192.db", "--input", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as service:
        assert service.stdin
        service.stdin.write(header + b"\n")
        played = 0.0
        for mark in sorted({1, minutes // 2, minutes}):
            while played < mark:
                service.stdin.write(frames)
                played += FRAMES / 30 / 60
            time.sleep(0.1)
            status = dict(line.split(":") for line in Path(f"/proc/{service.pid}/status").read_text().splitlines())
            row(mark, *(int(status[key].split()[0]) * 1024 / 1e6 for key in ("VmRSS", "VmHWM")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        fewsign("demo", "--video", "whole.y4m", "--store", "demo.db")
        ffmpeg("-i", "whole.y4m", "-vf", "tpad=stop=-1:stop_mode=clone", "-frames:v", FRAMES, "demo.y4m")
        fewsign("extract", "demo.y4m", "-o", "points")
        for part in (pictures, stores, videos, idle, throttled):
            part()
            print()
        memory(int(sys.argv[1]) if sys.argv[1:] else 60)
