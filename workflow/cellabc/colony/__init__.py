"""The geometry that `simulate_colony` takes."""
