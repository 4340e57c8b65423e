"""Score and learn from Kafka topics, exactly once."""
