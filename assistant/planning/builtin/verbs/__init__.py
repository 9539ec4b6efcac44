"""The grammar of the plain verbs, one family to a file."""
