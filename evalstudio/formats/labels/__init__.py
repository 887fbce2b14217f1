"""Labels and other values for whole items."""
