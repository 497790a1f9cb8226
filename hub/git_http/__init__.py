"""Git over HTTP, in its smart protocol."""
