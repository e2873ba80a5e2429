"""The technologies that `v2x.model` chooses between. `registry` lists them."""
