"""One module a command, named as it is typed, with a function `command`."""
