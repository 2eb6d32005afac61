"""Pieces of Webots worlds."""

import math

ARENA = "RectangleArena { floorSize 4 2 }\n"
QUARTER = math.pi / 2


def shape(geometry, appearance="NULL"):
    return f"children [ Shape {{ appearance {appearance} geometry {geometry} }} ]"


def write(path, body, release="R2025a"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#VRML_SIM {release} utf8\n{body}", "utf-8")
    return path
