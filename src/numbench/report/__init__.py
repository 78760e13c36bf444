"""Internal: tables, plots and the HTML page. No torch."""
