"""What a page keeps of a conversation, and how it asks for more. None of this is a widget."""
