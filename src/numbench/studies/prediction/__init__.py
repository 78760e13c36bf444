"""Sakamoto and Aizawa's study: predict a numeral that is hidden in a text."""
