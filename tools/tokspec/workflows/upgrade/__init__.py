"""`tokspec upgrade`: what another release changes for a model, and the repair."""
