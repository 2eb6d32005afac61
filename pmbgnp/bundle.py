"""The controllers' source files, for copying to where they run."""

from pathlib import Path

from pmbgnp import controllers

_HOME = Path(controllers.__file__).parent
EXAMPLE_POLICY = _HOME / "gnp_controller" / "policy.json"
EXAMPLES = {
    "example": EXAMPLE_POLICY,
    "example-wall-following": EXAMPLE_POLICY,
    **{path.stem: path for path in sorted(EXAMPLE_POLICY.parent.glob("example-*.json"))},
}
RUNTIME = ("gnp_controller/runtime/*.py", "gnp_controller/runtime/robots/*.json")
WEBOTS_CONTROLLER = ("gnp_controller/gnp_controller.py", *RUNTIME)
CONTROLLER = Path("controllers/gnp_controller")  # within a Webots project


def sources(*patterns: str) -> dict[Path, str]:
    """Give the text of the files that match, by paths that begin with controllers/."""
    paths = [path for pattern in patterns for path in _HOME.glob(pattern)]
    return {path.relative_to(_HOME.parent): path.read_text("utf-8") for path in paths}


def policy_path(path: Path) -> Path:
    """Give the policy file that a user means by a file, a run's folder or an example's name."""
    if str(path) in EXAMPLES and not path.exists():
        return EXAMPLES[str(path)]
    return path / "policy.json" if path.is_dir() else path
