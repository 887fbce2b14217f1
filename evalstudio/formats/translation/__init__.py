"""Segments and their translations."""
