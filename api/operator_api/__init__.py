"""The operator's routes, by subject. The app guards them all with the operator's token."""
