"""Projects: Git repositories, and the workflows and versioned aspects that are read from them."""
