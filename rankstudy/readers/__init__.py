"""Survey files and DataFrames in, rankings or ordered outcomes out."""
