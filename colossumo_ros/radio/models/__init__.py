"""The channel models that `v2x.model` chooses between."""
