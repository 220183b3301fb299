"""What `explain` and `mitigate` share: held-out items, and the calls behind their trials."""
