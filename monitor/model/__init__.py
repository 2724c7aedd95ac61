"""What turns a bag, or a whole clip, into a number, and the file that holds it."""
