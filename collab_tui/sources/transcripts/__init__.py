"""What the sources that read agent transcripts share. It is no source itself."""
