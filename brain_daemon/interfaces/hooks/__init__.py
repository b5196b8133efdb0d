"""`brain-hook`. Everything that it imports is ours or the standard library's."""
