"""The words that answer NumerSense's probes."""

_COUNTED = "zero one two three four five six seven eight nine ten".split()
WORD_VALUES = {"no": 0.0} | {word: float(value) for value, word in enumerate(_COUNTED)}
