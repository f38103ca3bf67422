"""Splits, metrics, thresholds and intervals."""
