"""The optional features that learn, and the account of what every feature is worth."""
