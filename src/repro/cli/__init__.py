"""The command line. It parses arguments, calls the packages below it, and prints the results."""
