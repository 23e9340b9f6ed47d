"""The participant's pages, in real Chromium against a real server."""
