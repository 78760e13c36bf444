"""Write the metrics of every cell, with their intervals.

score.py predictions
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("score")
