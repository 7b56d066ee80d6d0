"""The descriptions that operators give of their work, and the executor that runs them."""
