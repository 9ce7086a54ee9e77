"""What `stcs-ldp` and `cpb` share: a sample of frames, training in slices, and retraining."""
