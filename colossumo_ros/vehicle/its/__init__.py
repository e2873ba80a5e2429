"""`self.its`: ETSI's services, over the vehicle's radio."""
