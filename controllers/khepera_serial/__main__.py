"""Runs a policy without the rest of pmbgnp: python -m controllers.khepera_serial --port PORT"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..gnp_controller.runtime.arguments import with_negatives_attached
from ..gnp_controller.runtime.errors import InputError
from ..gnp_controller.runtime.files import unused_path
from ..gnp_controller.runtime.policy_file import load_policy
from ..gnp_controller.runtime.robot import MAX_SPEED
from .session import run_policy


def main(home: Path) -> int:
    """Run the command, with the policy.json and any robot.json that are in `home`."""
    robot = str(home / "robot.json") if (home / "robot.json").exists() else None
    parser = argparse.ArgumentParser(description="Drive a Khepera with an evolved policy.")
    parser.add_argument("policy", nargs="?", type=Path, default=home / "policy.json")
    parser.add_argument("--port", required=True, help="a device or a pyserial URL")
    parser.add_argument("--baud", type=int, help="default: try the usual rates")
    parser.add_argument("--robot", default=robot, help="a profile's name or a calibration file")
    parser.add_argument("--duration", type=float, help="in seconds; default: 60, or 200 to a goal")
    parser.add_argument("--goal", metavar="X,Y", help="metres ahead of the robot, and to its left")
    parser.add_argument("--max-speed", type=int, default=MAX_SPEED, help="from 1 to 10")
    parser.add_argument("--log", type=Path, default=unused_path(Path("khepera.csv")))
    given = parser.parse_args(with_negatives_attached(sys.argv[1:]))
    try:
        policy = load_policy(given.policy)
        profile = policy.robot_or(given.robot)
        link, limits = (given.port, given.baud), (given.duration, given.max_speed)
        return run_policy(policy, profile, *link, *limits, given.log, given.goal)
    except KeyboardInterrupt:
        return 130
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1


if __name__ == "__main__":
    sys.exit(main(Path()))
