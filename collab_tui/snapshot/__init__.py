"""The JSON that `status --json` prints, which is also an input."""
