"""Study files, read into typed settings."""
