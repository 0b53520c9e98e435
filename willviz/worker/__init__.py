"""Child processes. llama.cpp aborts on some bad files, and the window must outlive that."""
