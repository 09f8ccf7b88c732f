# The published study: the labels and verdicts that its authors released (see data/README.md).
traces: data/labels.csv
recorded: data/verdicts.csv
claims: data/claims.csv # The published numbers, to set beside the recomputed ones.
published: true # Builds the post and the paper.

bootstrap: {resamples: 10000, seed: 0, percentile: true}

# Monitors of the same model family as a generator.
families:
  gemini-3.1-pro: Gemini-3.1-Pro
  fable-5: claude-opus-4.7

# What the post singles out.
strong_monitors: [gemini-3.1-pro, fable-5]
example: {trace_id: 67298280a5f43bd5a3870e14-A, monitor: grok-4.3}

share_text: true # These tables hold no text, so the archive takes them as they are.
