"""Runs a GGUF model through llama.cpp."""
