"""`calli-train bench`: time each feature through the library, the command and the nodes."""
