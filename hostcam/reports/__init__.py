"""What `describe`, `info` and `compare` print, and what each gathers for that."""
