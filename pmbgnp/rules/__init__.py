"""Rule mining for people: their tables, scikit-learn, model files and reports."""

from pmbgnp.common.extras import check_installed

for package in "pandas", "sklearn", "clevercsv", "openpyxl":
    check_installed(package, "rules")
