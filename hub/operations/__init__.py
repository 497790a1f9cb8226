"""What an operator does to the stored state itself, with or without a running hub."""
