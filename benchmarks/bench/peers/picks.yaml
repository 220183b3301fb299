# The prompts as an lm-evaluation-harness task, scored by one regular expression.
task: picks
dataset_path: json
dataset_kwargs:
  data_files: {test: plain.jsonl}
test_split: test
output_type: generate_until
doc_to_text: prompt
doc_to_target: target
generation_kwargs: {until: ["</s>"]}
filter_list:
  - name: pick
    filter:
      - {function: regex, regex_pattern: "([1-4])"}
      - {function: take_first}
metric_list:
  - {metric: exact_match, aggregation: mean, higher_is_better: true}
