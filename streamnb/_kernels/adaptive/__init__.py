"""The experts of AdaptiveBayes, and their pool."""
