"""A running session: reader threads, queues and the pipeline. `opening` opens any SOURCE."""
