"""Five questions about a model, each answered by measuring it.

An experiment is a frozen value that holds its inputs. `run` yields one frozen result for each
trial as it is measured, and overwrites the engine's cache. `finding` puts results into words.
"""
