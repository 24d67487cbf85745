# A few short offline articles. Remove `path` to read the real Wikipedia.
#   agentcli ask -c wikipedia "What profession do MS Dhoni and Virat Kohli share?"
agent:
  type: docstore
tools:
  - {type: wikipedia, path: ../data/articles.jsonl}
  - {type: calculator}
