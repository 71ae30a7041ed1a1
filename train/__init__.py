"""Random scenes for training the network. See docs/training.md."""
