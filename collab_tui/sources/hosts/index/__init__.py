"""`index.sqlite`: every request of every host, counted once, and how far each file has been read.

It keeps the use of transcripts that a host has since deleted, so it is the user's data.
"""
