"""Tables in and out: one reader for the files that people save, one writer for results."""
