"""What `explain` and `mitigate` share: held-out items, arms on them, and an open model."""
