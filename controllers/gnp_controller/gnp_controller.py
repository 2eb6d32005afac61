"""The Webots controller. Webots starts it; `runtime/webots.py` says what it takes."""

import sys
from pathlib import Path

from controller import Supervisor
from runtime.webots import main

sys.exit(main(Supervisor(), sys.argv[1:], Path(__file__).resolve().parent))
