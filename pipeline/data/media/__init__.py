"""Images and recordings: decoding, splitting, features, and what a worker is shown."""
