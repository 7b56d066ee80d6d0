"""What users call: operators, pipelines, streams and profiles."""
