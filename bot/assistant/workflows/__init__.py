"""Planning a saved workflow, and carrying it out step by step."""
