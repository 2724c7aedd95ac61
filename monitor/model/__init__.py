"""What turns features into a number on a scale, and the file that holds it."""
