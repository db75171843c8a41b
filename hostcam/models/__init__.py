"""Model files, and runs of them on the host."""
