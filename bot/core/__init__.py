"""What every layer uses: options, the store, the queue, markup and what machines share."""
