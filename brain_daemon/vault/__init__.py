"""Reading and writing the owner's markdown."""
