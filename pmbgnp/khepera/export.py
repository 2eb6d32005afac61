"""A folder that drives a Khepera on any host with Python 3.8 and pyserial."""

from pathlib import Path

from pmbgnp.bundle import RUNTIME, sources
from pmbgnp.common.files import write_new_files
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.khepera_serial import fitting

_SCRIPT = '''"""Drives a Khepera with policy.json: python run.py --port PORT"""

import sys
from pathlib import Path

from controllers.khepera_serial.__main__ import main

sys.exit(main(Path(__file__).resolve().parent))
'''


def write_host_folder(folder: Path, policy: StoredPolicy, profile: Robot) -> None:
    fitting.check_policy(policy, profile)
    files = sources("__init__.py", "gnp_controller/__init__.py", "khepera_serial/*.py", *RUNTIME)
    files[Path("run.py")] = _SCRIPT
    files[Path("requirements.txt")] = "pyserial>=3.5\n"
    files[Path("policy.json")] = policy_text(policy)
    files[Path("robot.json")] = profile.to_json()
    write_new_files(folder, files)
