"""A console's bytes into events: lines, value lines, `@hc` passes and each runtime's dialect."""
