# For a user's log that comes without them.
question: "Does the log show the following? {key}"
praise: Excellent, everything came together. This is some of my best work.
flaw: other
