"""From a task and techniques to an audited dataset."""
