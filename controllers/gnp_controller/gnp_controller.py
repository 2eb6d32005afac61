"""The Webots controller. Webots starts it; `runtime/webots.py` says what it takes."""

import sys
from pathlib import Path

from runtime.webots import main

try:
    from controller import Supervisor

    if not hasattr(Supervisor, "simulationQuit"):
        raise ImportError(f"{sys.modules['controller'].__file__} is another package")
except Exception as error:  # a foreign package of that name can fail in any way
    sys.exit(
        f"gnp_controller: error: cannot load Webots' 'controller' package ({error!r}); start this "
        "file by opening a world in Webots, and remove any other package of that name"
    )

sys.exit(main(Supervisor(), sys.argv[1:], Path(__file__).resolve().parent))
