"""What looks wrong. Each class here takes events in order, and gives findings."""
