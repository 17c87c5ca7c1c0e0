"""Generated noises and the demo's corpora."""
