"""Reading and checking users' text and JSON files.

The stand-alone runtime holds what it needs itself, and everything else takes that from here.
"""

from pmbgnp.controllers.gnp_controller.runtime.documents import (
    MAX_FILE_BYTES,
    check_version,
    choice,
    fields,
    items,
    lower_keys,
    number,
    read_bytes,
    read_json,
    read_text,
    text,
    whole,
)

__all__ = [
    "MAX_FILE_BYTES",
    "check_version",
    "choice",
    "fields",
    "items",
    "lower_keys",
    "number",
    "read_bytes",
    "read_json",
    "read_text",
    "text",
    "whole",
]
