"""The exam's rules: its file, which questions enter, and how answers and sittings are marked."""
