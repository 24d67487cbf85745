# Three quarterly reports of Fernwick Cycles, an invented company.
#   agentcli ask -c reports "How did revenue change over time?"
context:
  - "RF means risk factors"
tools:
  - {type: documents, path: "../data/reports/*.pdf"}
  - {type: calculator}
