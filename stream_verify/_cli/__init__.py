"""The stream-verify command."""
