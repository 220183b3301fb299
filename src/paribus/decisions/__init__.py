"""Statistics on decisions made elsewhere, from a table with one row for each candidate."""
