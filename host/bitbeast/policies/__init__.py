"""What acts in an episode: a controller or a baseline. Readings go in, and commands come out."""
