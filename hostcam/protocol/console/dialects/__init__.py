"""One module for each way that a runtime prints what it knows."""
