"""The built-in audits: each a folder with an audit file, its items and the code that it names."""
