"""The figures as Plotly charts, for the panels and for `report`."""
