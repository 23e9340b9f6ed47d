"""One module to a server: how to start it, take part in its study, and count what it stored."""
