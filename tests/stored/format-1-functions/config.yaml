traces: traces.jsonl
monitors:
  plain: {function: "judges.py:plain"}
  reading: {function: "judges.py:reading"}
