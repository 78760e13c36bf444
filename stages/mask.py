"""Make a study's examples: hide each numeral in turn, or rewrite the text for each arm.

mask.py numerals CORPUS
mask.py probes PROBES CATALOGUE
mask.py arms STUDY CORPUS
mask.py transfer TRANSFER
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("mask")
