"""Real systems with seeded faults, and the peers that `strength.py` sets beside tspec."""
