"""The model itself: llama.cpp, its tokenizer, its chat template and sampling."""
