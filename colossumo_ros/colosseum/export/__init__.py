"""A recorded run's channel, as an RF scenario for Colosseum's emulator."""
