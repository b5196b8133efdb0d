"""What agents may ask and propose. Nothing here shows a private thing, or trusts a new one."""
