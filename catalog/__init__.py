"""Records, their MODS, and the public pages on which readers find them."""
