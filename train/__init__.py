"""Random scenes, and the training of the repair network. See docs/training.md."""
