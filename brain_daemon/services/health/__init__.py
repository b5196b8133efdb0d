"""Whether the beliefs are sound, and whether the brain itself still works."""
