"""How a well starts, and what is measured in it."""
