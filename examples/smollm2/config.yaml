# The labels and verdicts that live/config.yaml gave. They rebuild with no model.
traces: labels.csv
recorded: verdicts.csv
