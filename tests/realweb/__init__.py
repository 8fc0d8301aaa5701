"""Sites made with real software, and what a reader does on each. `make fidelity` runs them."""
