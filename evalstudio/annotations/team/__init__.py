"""Several people's answers to one item: merging, disputes and adjudication."""
