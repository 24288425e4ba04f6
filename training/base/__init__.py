"""`calli-train base`: train the networks that ship with Calli, on prepared shards."""
