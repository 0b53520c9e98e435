"""Model files: the catalog, and downloading, converting and finding them."""
