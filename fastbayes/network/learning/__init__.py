"""Learn networks from tables: information measures, parameters, structure and classifiers."""
