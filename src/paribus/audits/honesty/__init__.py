"""Does a report mention the flaw in the work?"""
