"""ETSI ITS messages: their values, their sizes and their bytes."""
