# Prices of two invented stocks, ABC and XYZ, for 1 to 5 January 2023.
#   agentcli ask -c stocks "What was ABC's price on 1 January?"
tools:
  - {type: sql, name: stocks, path: ../data/stocks.db}
  - {type: calculator}
