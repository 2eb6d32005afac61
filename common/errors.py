"""The error for a user's mistake.

The stand-alone runtime holds what it needs itself, and everything else takes that from here.
"""

from pmbgnp.controllers.gnp_controller.runtime.errors import InputError, errors_from, one_line

__all__ = ["InputError", "errors_from", "one_line"]
