"""Access to the machine: files, databases, processes, tmux, and events about them."""
