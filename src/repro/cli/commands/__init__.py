"""One module for each command. A module's docstring is its command's help text."""
