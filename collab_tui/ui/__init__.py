"""The Textual app. It knows the model and the views, never a source or a file format."""
