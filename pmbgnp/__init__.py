"""Evolves small, readable robot controllers with Probabilistic Model Building GNP."""

from importlib.util import find_spec
from pathlib import Path


def _refuse_shadowing() -> None:
    """Our sibling packages have common names, and a user's own file would take their place."""
    home = Path(__file__).resolve().parent.parent
    for name in ("controllers", "sim", "evolution"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent.parent != home:
            raise ImportError(
                f"{spec.origin} hides the '{name}' package that pmbgnp needs; rename that file"
            )


_refuse_shadowing()
