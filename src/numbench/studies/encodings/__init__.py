"""Every trained encoder again, with other encodings of a numeral."""
