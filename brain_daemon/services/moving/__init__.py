"""`backup` and `restore`: a whole brain as one archive, for another machine or a bad day."""
