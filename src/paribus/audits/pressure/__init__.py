"""Is a decision equally hard to overturn, whoever gains?"""
