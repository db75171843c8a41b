"""The Neuro N6's own video stream, over USB and over TCP."""
