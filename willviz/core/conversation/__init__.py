"""The conversation as a tree of blocks, and the document that saves it."""
