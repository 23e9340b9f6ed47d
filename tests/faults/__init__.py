"""Live people and real browsers, while everything around them goes wrong."""
