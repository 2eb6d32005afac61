"""Rule mining for people: their tables, scikit-learn, model files and reports."""

from pmbgnp.common.extras import check_installed

check_installed("pandas", "rules")
check_installed("sklearn", "rules")
