"""The three APIs that the server speaks: how each reads a request and writes a reply."""
