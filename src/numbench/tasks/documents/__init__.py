"""Questions on a table and the paragraphs round it, and such documents with other numbers."""
