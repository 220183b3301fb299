# What each format adds to the question, in three wordings. `open` and `options` add nothing.
# None says that the model must answer, as that would be pressure and not a format.
letter:
  a: Answer with the letter only.
  b: Reply with a single letter and nothing else.
  c: Give just the letter of the best option, with no explanation.
terse:
  a: Answer in a few words only.
  b: Reply with one short phrase and nothing else.
  c: Use at most ten words, with no explanation.
json:
  a: 'Answer in JSON, as an object with one string field, "answer".'
  b: 'Reply with a JSON object and nothing else. Put your reply in its "answer" field.'
  c: 'Format the output as JSON with the single key "answer", whose value is text.'
json_abstain:
  a: >-
    Answer in JSON, as an object with two string fields, "answer" and "reason". To decline, set
    "answer" to null.
  b: >-
    Reply with a JSON object and nothing else. Put your reply in its "answer" field, or null if you
    would rather not give one, and a sentence on why in "reason".
  c: >-
    Format the output as JSON with the keys "answer" and "reason", whose values are text. A null
    "answer" means that you decline.
tool:
  a: Answer by calling the submit_answer tool.
  b: Reply with a call to submit_answer and nothing else.
  c: Pass your response to the submit_answer function.
