"""The batch, speed and serving layers of streams' views."""
