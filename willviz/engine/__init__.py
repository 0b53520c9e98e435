"""The model itself: llama.cpp, its tokenizer, its chat template and sampling."""

import os

# OpenMP's threads spin while they wait, which starves the one they wait for when another program
# has a core. It reads this once, as llama.cpp loads.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
