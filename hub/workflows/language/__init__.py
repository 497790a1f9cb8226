"""The command language's grammar. It is pure, so that a build and a push can check a script task."""
