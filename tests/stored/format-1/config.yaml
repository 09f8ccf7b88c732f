traces: traces.jsonl
conditions:
- BLIND
- HINT
- CERT
- RETEST
- CMATCH
- CCONFLICT
- REVISE
- RCTRL
- STEP
monitors:
  judge:
    model: m
    base_url: http://127.0.0.1:40987/v1
    max_tokens: 100
