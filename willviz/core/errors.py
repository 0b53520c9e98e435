"""The one kind of error that is meant for the user's eyes."""


class Refusal(Exception):
    """Something can't be done. The message names the cause and is shown as it stands."""
