"""A study that is as small as one can be. tests/studies/test_new_study.py adds it to the code."""
