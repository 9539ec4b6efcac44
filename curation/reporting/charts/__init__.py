"""Plotly figures, for the panels and the HTML report alike."""
