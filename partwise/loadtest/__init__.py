"""The load test: simulated workers over HTTP, what they measure, and the checks after."""
