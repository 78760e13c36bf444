"""Pei, Shi and Yang's study: train and test on texts whose numbers are rewritten."""
