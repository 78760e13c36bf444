"""How values are grouped by size, in the statistics of a corpus and in the metrics alike."""

# The bins of Sakamoto and Aizawa's Figure 2: below 1, 1 to 10, ..., 100,000 and above.
BIN_EDGES = (1, 10, 100, 1_000, 10_000, 100_000)
LARGE = 10_000  # An answer counts as large from here up.
