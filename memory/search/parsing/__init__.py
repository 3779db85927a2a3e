"""Understanding a question: its words, the people that it names and its dates."""
