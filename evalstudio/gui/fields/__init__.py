"""The controls for a dataset's fields, whatever a field is about and whatever its type."""
