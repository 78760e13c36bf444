"""Write a user's file again with other texts in some cells, and all else as it was.

No file is built anew from the values that were read. Each format's module finds where a cell
stands in the original, and replaces that part alone. What it cannot find, it refuses.
"""
