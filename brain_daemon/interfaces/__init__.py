"""Ways in. They parse, call an operation and print; they hold no logic."""
