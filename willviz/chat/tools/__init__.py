"""Tool calls: the grammar that keeps them valid, and the tools that they run."""
