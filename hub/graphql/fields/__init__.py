"""The fields of each feature. Every module here is loaded when the schema is built."""
