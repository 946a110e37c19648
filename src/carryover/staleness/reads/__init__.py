"""What a run reads as it trains: recording it, and looking at it again later."""
