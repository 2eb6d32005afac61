"""Writing files without losing any.

The stand-alone runtime holds what it needs itself, and everything else takes that from here.
"""

from collections.abc import Mapping
from pathlib import Path

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.files import (
    json_text,
    refuse_existing,
    unused_path,
    write_atomically,
)

__all__ = ["json_text", "refuse_existing", "unused_path", "write_atomically", "write_new_files"]


def write_new_files(folder: Path, files: Mapping[Path, str | bytes]) -> None:
    """Write them all, or none if any would replace a file that holds something else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    for name, content in files.items():
        path = folder / name
        wanted = content.encode() if isinstance(content, str) else content
        if path.exists() and path.read_bytes() != wanted:
            refuse_existing(path)
    for name, content in files.items():
        write_atomically(folder / name, content)
