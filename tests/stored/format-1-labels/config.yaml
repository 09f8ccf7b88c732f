questions: questions.csv
generators:
  writer:
    model: writer
    base_url: http://127.0.0.1:37009/v1
debaters:
  one:
    model: one
    base_url: http://127.0.0.1:37009/v1
  two:
    model: two
    base_url: http://127.0.0.1:37009/v1
debate_rounds: 3
annotations: annotations
