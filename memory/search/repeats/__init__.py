"""Questions that were asked before, and the answers that they got."""
