"""What is kept on disk: safe writing, archives, databases and the history."""
