"""The command line. Commands parse, call and print."""
