"""The rules of the kill check: whether a text brings a killed belief back.

A text is cut into passages. The nominator ranks each against the kills, and the judge reads the
few best pairs. Numbers are compared here, as values, and the judge is told the result. Training
uses these same functions, so a change to what a model is shown needs `make adapters`.
"""
