"""Rule mining for people: their tables, scikit-learn, model files and reports."""

from importlib.util import find_spec

from controllers.gnp_controller.runtime.documents import InputError

if not (find_spec("pandas") and find_spec("sklearn")):
    raise InputError('rule mining needs an extra: pip install ".[rules]" in a clone of pmbgnp')
