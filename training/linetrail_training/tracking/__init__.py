"""Films with known lines, on which the tracker's judgements are fitted."""
