"""Looks inside an open model for the cause of a finding. One module a tool."""
