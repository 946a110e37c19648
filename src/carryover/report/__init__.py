"""Figures, LaTeX tables and the HTML page."""
