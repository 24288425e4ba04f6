"""From glyphs to a finished piece: layout, inscription, seals, paper and ink."""
