"""Figures as SVG, tables as Markdown and LaTeX, and the HTML report. No Qt."""
