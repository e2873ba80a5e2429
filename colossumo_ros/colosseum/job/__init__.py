"""What a kit runs on each node, behind Colosseum's control scripts."""
