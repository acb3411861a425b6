from collab_tui.cli import program

program()
