"""What a study found: statistics, tables, figures and the report."""
