"""The machine: files, processes and their changes."""
