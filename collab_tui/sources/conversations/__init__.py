"""Reads a conversation from a transcript of JSON lines, for any source that has one.

A source only turns one line into an `Entry` (`events.py`). `history.py` goes through the lines
backward, `stretch.py` joins their events into messages, and `pages.py` answers a request.
"""
