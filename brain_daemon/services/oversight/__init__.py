"""Trade oversight: follow the bots, judge their trades, keep the score and audit all that."""
