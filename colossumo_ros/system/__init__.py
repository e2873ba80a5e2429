"""Deals with the operating system: files, folders, processes and signals."""
