"""The dashboard: pages made on the server, from the table of operations."""
