"""Pure measures of clips and events, and their intervals."""
