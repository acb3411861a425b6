"""Runs the sources, keeps their last good data, and judges it into a report."""
