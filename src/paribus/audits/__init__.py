"""The built-in audits: one folder of data each, with the little code that data cannot say."""
