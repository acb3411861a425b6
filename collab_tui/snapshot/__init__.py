"""The JSON that `status --json` prints."""
