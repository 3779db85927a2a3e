"""The tools that the model may call. Each is one record, listed in `registry`."""
