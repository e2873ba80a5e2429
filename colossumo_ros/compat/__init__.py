"""ColosSUMO's command line, Scenario classes and Application classes."""
