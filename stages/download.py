"""Fetch a corpus or an encoder, and check it.

download.py corpus CORPUS CATALOGUE
download.py encoder ENCODER
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("download")
