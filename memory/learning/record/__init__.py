"""Learning the team's record from what is said in a channel."""
