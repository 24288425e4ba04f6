"""The `calli` command. It translates arguments into library calls, and imports heavy modules only when they run."""
