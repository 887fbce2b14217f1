"""The text of documents that are not plain text."""
