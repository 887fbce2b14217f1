"""Answers, and one module for each kind of annotation that they hold."""
