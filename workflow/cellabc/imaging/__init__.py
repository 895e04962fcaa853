"""From micrographs to masks and nuclei, and from lattices to synthetic micrographs."""
