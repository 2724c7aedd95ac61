"""Where readings go: gauge, lines, alerts, history and reports."""
