"""How a number enters a decoder, and how it comes out: one file each."""
