"""A file for each study, which holds only its means, standard errors and counts."""
