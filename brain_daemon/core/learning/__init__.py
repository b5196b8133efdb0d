"""The rules of the optional features that learn: adapters, drift, skills and tensions."""
