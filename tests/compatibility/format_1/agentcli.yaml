model:
  name: openai:scripted
  base_url: http://127.0.0.1:8765/v1
  temperature: 0
  context_window: 16000
  max_reply_tokens: 400
  timeout: 30
  price: {input: 0.25, output: 2.0}
embeddings: local
retrieval: {k: 3, passage_chars: 800, compare: true, rerank: true}
agent:
  max_steps: 6
  max_seconds: 300
  constraints: loose
  verify: repair
  instructions: Answer in one sentence.
context:
  - PTO means paid leave
tools:
  - {type: document, path: handbook.md}
  - {type: sql, path: orders.csv, max_rows: 50, decimal: "."}
  - {type: calculator, confirm: false}
