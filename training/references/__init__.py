"""Build the bundled reference skeleton files from their public sources."""
