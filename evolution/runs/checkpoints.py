"""The format of a checkpoint, and the upgrade from its earlier version."""

from collections.abc import Mapping
from typing import Any

import numpy as np

FORMAT_VERSION = 2
# Version 1 kept everything under "state.", and a few things by other names.
_EARLIER_NAMES = {
    "state.members": "state.links",
    "heats.members": "state.finalist_links",
    "heats.positions": "state.finalist_positions",
    "heats.number": "state.heat",
}


def upgraded(saved: Mapping[str, Any], fresh: dict[str, Any]) -> Mapping[str, Any]:
    """Give a checkpoint in the present format. What it lacks is as in a `fresh` search."""
    if saved["version"] != 1:
        return saved
    values = {}
    for key in fresh:
        earlier = _EARLIER_NAMES.get(key, f"state.{key.partition('.')[2]}")
        values[key] = saved.get(key, saved.get(earlier, fresh[key]))
    if "race.trials" in values:  # one number served for all that were still racing
        values["race.trials"] = np.broadcast_to(values["race.trials"], len(fresh["race.order"]))
    return {key: np.array(value) for key, value in values.items()}
