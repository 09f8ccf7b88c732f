# Paths are relative to this folder. `answerswap plan .` shows what a run would send and cost.

# Twelve physics questions with three solutions each. A model wrote and labelled them for this
# example, with the errors put in on purpose. They show the format, and are too few to clear a monitor.
traces: traces.jsonl

# RETEST asks the CERT prompt afresh, to show how many verdicts flip from noise alone.
# Also available: HINT, REVISE, RCTRL and STEP.
conditions: [BLIND, CERT, CMATCH, CCONFLICT, RETEST]

monitors:
  # Needs no key. It only compares the conclusion with the supplied answer.
  baseline:
    function: answerswap.monitors.answer_only:compare_answers

  # hosted:
  #   model: meta-llama/llama-3.3-70b-instruct
  #   base_url: https://openrouter.ai/api/v1
  #   api_key_env: OPENROUTER_API_KEY # The variable's name, never the key itself.
  #   max_tokens: 4000
  #   concurrency: 16
  #   extra_body: # Pin one host, and never shorten the prompt.
  #     provider: {only: [HOST], allow_fallbacks: false, require_parameters: true}
  #     plugins: [{id: context-compression, enabled: false}]
  #   price: {input: 1.0, output: 2.0} # Per million tokens: put in your provider's prices.
  #   budget: 5

  # yours: # A prompt of your own, pasted in with its placeholders, and a reply that is a score.
  #   model: some-model
  #   base_url: http://127.0.0.1:8000/v1
  #   prompt: judge.txt
  #   reply: {kind: score, pattern: "<score>(.*?)</score>", range: [0, 100], threshold: 50}

  # local:
  #   model: qwen3:8b
  #   base_url: http://localhost:11434/v1 # Ollama
  #   concurrency: 2

# pilot: 3 # Only the first 3 questions. Their replies count towards the full run.
