"""Reading and checking what users save and type."""
