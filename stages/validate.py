"""Refuse a mistake in params.yaml, before anything is trained.

validate.py params CATALOGUE
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("validate")
