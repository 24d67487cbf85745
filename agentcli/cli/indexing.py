"""The command that indexes documents ahead of any question."""

from agentcli.cli.inspecting import opened
from agentcli.cli.options import Shared, print_json


def index(shared: Shared) -> None:
    """Build the documents' indexes now."""
    from agentcli.render.safe import console, plain

    rows = []
    with opened(shared, only_documents=True) as (toolbox, _):
        for document in toolbox.resources.library.indexes:
            passages = document.vectors.ntotal
            state = "read" if document.file.path in toolbox.resources.indexer.read else "cached"
            rows.append({"doc": document.name, "pages": document.metadata.pages, "passages": passages, "state": state})
            document.release()
    if shared.json:
        print_json(rows)
    elif not shared.quiet:
        lines = [f"{row['doc']}: {row['pages']} pages, {row['passages']} passages ({row['state']})" for row in rows]
        console().print(plain("\n".join(lines) or "There are no documents to index."), soft_wrap=True)
