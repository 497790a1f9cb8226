"""One module for each built-in aspect. Every module here is loaded, with no list to extend."""
