"""The types of the nouns, errors, plug-ins, random streams and metrics."""
