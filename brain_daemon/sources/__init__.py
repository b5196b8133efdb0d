"""One reader for each format or service that the brain takes in."""
