"""All that is particular to the Neuro N6's firmware: its stream, commands and log lines."""
