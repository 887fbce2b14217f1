"""The runner for transformers models, from a folder or the Hugging Face cache. The only torch."""
