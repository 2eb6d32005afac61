from typing import Any

Pose = tuple[float, float, float]
LogSetting: Any = None
read_log: Any = None
