"""From settings and a generator to data. Simulators never call a likelihood."""
