"""One module a command. Its docstring is the command's help."""
