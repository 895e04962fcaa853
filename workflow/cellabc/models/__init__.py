"""How a well advances, and the named parameters that govern it."""
