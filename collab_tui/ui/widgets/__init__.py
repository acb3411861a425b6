"""Our own widgets. They know nothing of the screen that holds them."""
