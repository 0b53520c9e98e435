"""The base of the frozen values that remember what they have worked out."""


class CachingValue:
    """A frozen dataclass with cached properties, which any number of threads may read.

    `cached_property` adds to the instance's dictionary, and pickle fails on a dictionary that grows
    while it is being walked. So pickle is handed a copy, which is made in one step.
    """

    def __getstate__(self) -> dict[str, object]:
        return vars(self).copy()
