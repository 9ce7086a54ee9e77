"""The connection to the broker, and what is said over it."""
