"""Loss, outages, range and queues, which can be added to any model."""
