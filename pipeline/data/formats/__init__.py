"""One reader for each kind of file. Each yields rows shaped like the lines of an examples file."""
