"""One file for each format of map. `open_map` reads them all, and `create_map` writes."""
