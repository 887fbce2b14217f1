"""What things are: datasets, items, layers, scores, figures and errors. No I/O."""
