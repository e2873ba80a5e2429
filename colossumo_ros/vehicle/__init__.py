"""What runs in a car. It knows neither SUMO nor the transport."""
