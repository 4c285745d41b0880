"""Monte Carlo: samples, and estimates that say how good they are."""
