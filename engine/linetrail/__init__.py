"""Find lines of text in pictures and video, and follow each one for as long as it shows."""
