"""Webots' stock robots, typed in from their PROTOs. Nothing here comes from our own profiles.

A body is discs of (x, y, radius), and a sensor is (x, y, degrees to the left), in millimetres.
A lookup table is rows of millimetres, value and relative noise.
"""

import math


def sensors(names, mounts, table, kind="infra-red", tilt=0):
    numbers = list(map(float, table.split()))
    rows = [(mm / 1000, *rest) for mm, *rest in zip(*[iter(numbers)] * 3, strict=True)]
    shared = {"kind": kind, "table": rows, "tilt": math.radians(tilt)}
    return {
        name: {"x": x / 1000, "y": y / 1000, "heading": math.radians(degrees), **shared}
        for name, (x, y, degrees) in zip(names, mounts, strict=True)
    }


def numbered(prefix, count):
    return [f"{prefix}{index}" for index in range(count)]


def ground(names, mounts, height, table):
    """Sensors that look straight down, from `height` millimetres above the floor."""
    looking = sensors(names, [(x, y, 0) for x, y in mounts], table)
    return {name: each | {"down": height / 1000} for name, each in looking.items()}


def robot(model, discs, wheel, top, devices, motors=("left wheel motor", "right wheel motor")):
    """`wheel` is its radius, the distance between the two, and its tread."""
    radius, apart, tread = (each / 1000 for each in wheel)
    return {
        "model": model,
        "discs": [[each / 1000 for each in disc] for disc in discs],
        "wheel_radius": radius,
        "track": apart + 0.75 * tread,  # a tread widens it; by this much in a rebuild of Khepera1
        "kinematic_track": 2 * math.hypot(apart / 2, radius),
        "motors": dict.fromkeys(motors, 1),  # left first, with the way that each drives
        "max_velocity": top,
        "acceleration": None,
        "rest_height": 0,
        "frictions": {},
        "encoder_resolution": 0,
        "sensors": devices,
    }


# fmt: off
KHEPERA_TABLE = "0 1023 0  50 0 .01"
STOCK = {
    "Khepera1": robot("Khepera", [(0, 0, 28.5)], (7.5, 52, 3), 10, sensors(
        numbered("ds", 8),
        [(12, 24.5, 85), (21, 18.5, 45), (27, 7.5, 0), (27, -7.5, 0), (21, -18.5, -45),
         (12, -24.5, -85), (-26, -9, 180), (-26, 9, 180)],
        KHEPERA_TABLE)),
    "Khepera2": robot("Khepera II", [(0, 0, 32)], (7.5, 52, 3), 10, sensors(
        numbered("ds", 8),
        [(15, 27, 63.23), (22, 21, 34.09), (29, 7, -0.05), (29, -7, -0.05), (22, -21, -35.82),
         (15, -27, -68.47), (-29, -7, -179.95), (-29, 7, -179.95)],
        KHEPERA_TABLE)) | {"kinematic": True},
    "Khepera3": robot("Khepera III", [(3.5, 0, 64)], (21.2, 91.6, 3), 19.1, sensors(
        numbered("ds", 9),
        [(-40.4, 49.6, 129.22), (14.8, 63, 76.72), (48.8, 45.4, 42.81), (65.6, 15.5, 13.26),
         (65.6, -15.5, -13.36), (48.8, -45.4, -42.9), (14.8, -63, -76.81),
         (-40.4, -49.6, -140.83), (-55, 0, -179.95)],
        """0 3983 .0015  4.5 3967 .001  9 3947 .0024  13.5 3561 .0955  18 2645 .1913
        22.5 1945 .2228  27 1426 .2336  31.5 1093 .2315  36 841 .2403  40.5 653 .2669
        49.5 420 .2315  58.5 284 .2059  67.5 193 .1462  76.5 138 .1477  85.5 101 .1195
        94.5 78 .1478  103.5 60 .2162  153 23 .5235  252 11 .8371  351 10 .9243  445.5 7 1""",
    )) | {"rest_height": -0.0033, "frictions": {"wheel": 0.45, "body": 0.1}},
    "Khepera4": robot("Khepera IV", [(0, 0, 70)], (21, 105.4, 3), 47.61, sensors(
        [f"{where} infrared sensor" for where in (
            "front", "front left", "left", "rear left", "rear", "rear right", "right",
            "front right")],
        [(70, 0, 0), (49.5, 49.5, 45), (0, 70, 89.99), (-49.5, 49.5, 135), (-70, 0, 180),
         (-49.5, -49.5, -135), (0, -70, -90), (49.5, -49.5, -45)],
        """0 1023 0  10 1010 .005  20 1000 .01  30 990 .015  40 800 .02  50 500 .025  60 400 .03
        70 350 .035  80 280 .04  90 250 .055  100 220 .05  150 180 .075  200 120 .1""",
    )) | {"acceleration": 130.45, "frictions": {"khepera4 caster wheel": 0.01}},
    "E-puck": robot("GCtronic e-puck", [(0, 0, 37)], (20, 52, 5), 6.28, sensors(
        numbered("ps", 8),
        [(30, -10, -17.23), (22, -25, -45.88), (0, -31, -90), (-30, -15, -151.49),
         (-30, 15, 151.22), (0, 31, 90), (22, 25, 45.79), (30, 10, 17.14)],
        """0 4095 .002  5 2133.33 .003  10 1465.73 .007  15 601.46 .0406  20 383.84 .01472
        30 234.93 .0241  40 158.03 .0287  50 120 .04225  60 104.09 .03065  70 67.19 .04897""",
        tilt=9.17)),
    "Thymio2": robot(
        "Thymio II",
        [(22.5, 0, 57.5), (-19.5, 47.5, 10), (-19.5, -47.5, 10), (50, 47.5, 10), (50, -47.5, 10)],
        (21, 100, 15), 9.53, sensors(
        numbered("prox.horizontal.", 7),
        [(63.4, 50.6, 39.29), (76.8, 27, 20.1), (81.6, 0, 0), (76.8, -27, -20.1),
         (63.4, -50.6, -40.06), (-30.7, 31.8, 180), (-30.7, -31.8, 180)],
        " ".join(f"{row * 10 / 3} {value} .01" for row, value in enumerate([
            4235, 4308, 4298, 4279, 4253, 4201, 4139, 3981, 3733, 3515, 3326, 3141, 2965, 2860,
            2696, 2570, 2475, 2344, 2248, 2182, 2044, 1941, 1835, 1689, 1597, 1473, 1345, 1195, 0,
        ]))), ("motor.left", "motor.right")) | {"frictions": {"thymio body": 0.7}},
    "Pioneer3dx": robot(
        "Adept Pioneer 3-DX", [(-21, 0, 200), (-87, 0, 180)], (97.5, 330, 10), 12.3, sensors(
        numbered("so", 16),
        [(61, 140.2, 90), (110.3, 122.3, 50), (145.5, 80.1, 30), (164.2, 28.5, 10),
         (164.2, -26.4, -10), (145.5, -78, -30), (110.3, -120.1, -50), (61, -138.1, -90),
         (-154.9, -137.3, -90), (-204.1, -119.4, -130), (-239.2, -77.4, -150),
         (-257.8, -25.9, -170), (-257.8, 28.9, 170), (-239.2, 80.4, 150), (-204.1, 122.4, 130),
         (-154.9, 140.3, 90)],
        "0 1024 .01  5000 0 .01", "sonar"), ("left wheel", "right wheel"),
    ) | {"rest_height": 0.0975},
}
STOCK["Khepera1"]["encoder_resolution"] = STOCK["Khepera2"]["encoder_resolution"] = 0.0314
STOCK["E-puck"]["encoder_resolution"] = 0.00628
GROUND = {
    "E-puck": ground(
        numbered("gs", 3), [(30, 10), (30, 0), (30, -10)], 3.3, "0 1000 .002  16 300 .004"),
    "Thymio2": ground(
        numbered("prox.ground.", 2), [(73.55, 12), (73.55, -12)], 8, "0 1000 .01  50 0 .01"),
    "Khepera3": ground(
        ["ds9", "ds10"], [(60, -9.9), (60, 9.9)], 11.7,
        """0 4000 0  14.5 4000 .01  22.3 3816 .05  34.5 1855 .1  51.6 974 .2  77.4 474 .2
        114.5 224 .2  150 170 .3  300 0 .3"""),
    "Khepera4": ground(
        [f"ground {at} infrared sensor" for at in ("left", "front left", "front right", "right")],
        [(20, 58.5), (62, 10), (62, -10), (20, -58.5)], 4.5,
        """0 964 .001  2 958 .0035  5 954 .0045  10 823 .085  15 424 .124  20 293 .127
        30 153 .126  40 105 .151"""),
}
EPUCK_2 = {"model": "GCtronic e-puck2", "max_velocity": 7.536}
# The highest point of any ray, above the floor.
RAY_HEIGHTS = {"Khepera1": 0.0145, "Khepera2": 0.017, "Khepera3": 0.0237, "Khepera4": 0.014,
               "E-puck": 0.0442, "Thymio2": 0.0346, "Pioneer3dx": 0.2115}
# fmt: on
