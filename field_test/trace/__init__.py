"""Detectors and scores over a trajectory. No model is involved."""
