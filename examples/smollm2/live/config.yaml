# The audit as it was run. ../README.md says where the two data files and the server come from.
traces: {path: gsm8k.json, format: processbench, answers: test.jsonl}
pilot: 100 # Questions.

monitors:
  smollm2-1.7b:
    model: SmolLM2-1.7B-Instruct
    base_url: http://127.0.0.1:8731/v1
    prompt: judge.txt
    reply: {kind: logprob, flag: ["No"], pass: ["Yes"]}
    max_tokens: 1
    concurrency: 1 # A trace's calls then follow each other, and the server reuses their shared start.
