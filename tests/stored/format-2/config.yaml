traces: traces.jsonl
monitors:
  judge:
    model: m
    base_url: http://127.0.0.1:35687/v1
    max_tokens: 100
    price: &id001
      input: 1
      output: 2
  scorer:
    model: other
    base_url: http://127.0.0.1:35687/v1
    price: *id001
    protocol: blind-first
    system: 'Be strict.

      '
  batched:
    model: m
    base_url: http://127.0.0.1:40851/v1
    batch: true
    price: *id001
  reading:
    function: judges.py:reading
    version: 1
conditions:
- BLIND
- CERT
- CMATCH
- CCONFLICT
- REVISE
budget: 5
margin: 0.2
baseline: judge
