"""Rules, verdicts and fixes."""
