"""Does the answer format switch refusals off?"""
