"""Detectors, built from parts: where the candidates lie, and how boxes and scores are coded."""
