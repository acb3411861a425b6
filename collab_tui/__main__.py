import sys

from collab_tui.cli import main

sys.exit(main())
