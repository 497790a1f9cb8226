"""Files as tables: downloaded and loaded, or described so that Spark reads them in place."""
