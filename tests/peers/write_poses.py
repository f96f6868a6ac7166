"""Rewrites a landmark corpus as GLOSS/N.pose files, with the pose-format library itself.

write_poses.py CORPUS FOLDER
"""

import csv
import sys
from pathlib import Path

import numpy as np
from pose_format import Pose
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions

FACE_POINTS = 468
COMPONENTS = {"POSE": 33, "FACE": FACE_POINTS, "LEFT_HAND": 21, "RIGHT_HAND": 21}


def to_pose(points: np.ndarray, fps: float, width: int, height: int) -> Pose:
    components = [
        PoseHeaderComponent(f"{name}_LANDMARKS", [str(i) for i in range(count)], [(0, 1)], [(255, 0, 0)], "XYZC")
        for name, count in COMPONENTS.items()
    ]
    pixels = np.insert(points * [width, height], [33] * FACE_POINTS, 1, axis=1)[:, None]
    seen = np.isfinite(pixels[..., 0]).astype(np.float32)
    with_depth = np.pad(np.nan_to_num(pixels), [(0, 0), (0, 0), (0, 0), (0, 1)])
    header = PoseHeader(0.2, PoseHeaderDimensions(width, height, 0), components)
    return Pose(header, NumPyPoseBody(fps, with_depth, seen))


def main(corpus: Path, folder: Path) -> None:
    points = np.load(corpus / "points.npz")["points"]
    with open(corpus / "clips.csv", encoding="utf-8") as table:
        for number, row in enumerate(csv.DictReader(table)):
            clip = points[int(row["start"]) :][: int(row["frames"])]
            (folder / row["gloss"]).mkdir(parents=True, exist_ok=True)
            with open(folder / row["gloss"] / f"{number}.pose", "wb") as file:
                to_pose(clip, float(row["fps"]), int(row["width"]), int(row["height"])).write(file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
