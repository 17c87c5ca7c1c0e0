"""The finder that learns: a frame network proposes events, and a clip classifier checks them."""
