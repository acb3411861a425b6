"""The one way back: a confirmed action, through the journal, to the claim's own source."""
