"""What a program or a test can ask of streamsim."""
