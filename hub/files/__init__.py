"""Where tables keep their files, and the work that the hub does on them."""
