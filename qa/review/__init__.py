"""Which captures people review, who reviews them, and their verdicts."""
