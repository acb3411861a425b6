"""Records and pure rules. No I/O, no clock, no Textual."""
