"""A stock LangChain script that answers one question from a cached index: stock_ask.py URL PDF QUESTION"""

import sys
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.tools import Tool
from langchain_openai import ChatOpenAI

from benchmarks.stock import StockIndex

url, path, question = sys.argv[1:]
index = StockIndex([Path(path)])
tool = Tool(Path(path).stem, lambda query: "\n\n".join(hit[2] for hit in index.search(query)), "Searches the filing")
agent = create_agent(ChatOpenAI(model="x", base_url=url, api_key="none"), [tool])
print(agent.invoke({"messages": [question]})["messages"][-1].text)
