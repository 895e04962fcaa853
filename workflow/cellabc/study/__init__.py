"""A lab's colony study: which analyses its sheet calls for, and the tables of their results."""
