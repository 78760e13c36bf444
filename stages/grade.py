"""Grade what a model replied, with no model.

grade.py tasks NAME
grade.py model CORPUS NAME
grade.py decoder TASK METHOD
grade.py committed
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("grade")
