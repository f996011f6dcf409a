"""What questions are made of: subjects, feeds, filters and answers."""
