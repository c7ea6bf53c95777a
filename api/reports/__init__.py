"""What the operator is told, for both the JSON API and the dashboard."""
