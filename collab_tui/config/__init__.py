"""What to show and how: the command line, joined with the user's config file."""


class UsageError(Exception):
    """A mistake in the command line or the config. Its message is one line."""
