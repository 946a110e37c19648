"""What users hand over: numbers, words, files, spreadsheets and code, each checked and hashed."""
