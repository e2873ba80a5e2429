"""The constants of decentralised congestion control, after ETSI TS 102 687."""

# Reactive: the busy ratios from which each state begins, and each state's shortest interval in µs.
LOADS, INTERVALS = (0.3, 0.4, 0.5, 0.6), (100_000, 200_000, 400_000, 500_000, 1_000_000)
# Adaptive (LIMERIC).
ALPHA, BETA, TARGET = 0.016, 0.0012, 0.68
CHANGES, DUTIES, PAUSES = (-0.00025, 0.0005), (0.0006, 0.03), (25_000, 1_000_000)
