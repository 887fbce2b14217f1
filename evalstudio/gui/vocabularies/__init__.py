"""Linking to a vocabulary's entries, and choosing or importing a vocabulary."""
