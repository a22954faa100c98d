"""What answers show: rankings, verdicts and difficulty."""
