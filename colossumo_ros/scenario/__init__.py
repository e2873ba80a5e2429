"""What a scenario may say, how it is loaded and checked, and which files it depends on."""
