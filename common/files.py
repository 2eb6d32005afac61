"""Writing files without losing any.

The stand-alone runtime holds what it needs itself, and everything else takes that from here.
"""

from pathlib import Path

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.files import (
    json_text,
    refuse_existing,
    unused_path,
    write_atomically,
)

__all__ = ["json_text", "refuse_existing", "unused_path", "write_atomically", "write_new_files"]


def write_new_files(folder: Path, files: dict[Path, str]) -> None:
    """Write them all, or none if any would replace a file that holds something else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    for name, content in files.items():
        path = folder / name
        if path.exists() and path.read_bytes() != content.encode():
            refuse_existing(path)
    for name, content in files.items():
        write_atomically(folder / name, content)
