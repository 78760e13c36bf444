"""Write one answer for each test example. `model`, `tasks` and `decoder` leave theirs ungraded.

predict.py numerals CORPUS METHOD ENCODER [ENCODING]
predict.py untuned CORPUS ENCODER
predict.py model CORPUS NAME
predict.py tasks NAME
predict.py arms STUDY CORPUS ARM ENCODER [ENCODING]
predict.py decoder TASK METHOD
predict.py pairs NAME
predict.py layers NAME
predict.py trained_layers CORPUS METHOD ENCODER
predict.py baselines STUDY CORPUS [SOURCE]
predict.py outside NAME
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("predict")
