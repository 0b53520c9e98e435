"""A lesson's TOML file: reading it, checking it and evaluating its formulas."""
