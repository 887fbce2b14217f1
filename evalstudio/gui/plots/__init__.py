"""Widgets for the figures and listings of `core.figures`."""
