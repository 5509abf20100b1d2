"""Keeps a run of events whole when its stream breaks off, or another takes its place."""
