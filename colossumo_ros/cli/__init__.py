"""The colossumo command: one module for each word, imported when it is called."""
