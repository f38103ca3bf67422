"""Leaderboards as files."""
