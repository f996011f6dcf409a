"""What long work stands on: compiled loops, mapped arrays, workers, progress and resumable stages."""
