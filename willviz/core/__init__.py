"""The values that everything else shares, and arithmetic on them. No I/O."""
