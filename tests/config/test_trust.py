from pathlib import Path

import pytest

from agentcli import UsageError, load_config


@pytest.mark.parametrize("section", ["model", "embeddings"])
def test_a_config_that_was_only_found_needs_trust_to_set_client_options(section):
    Path("agentcli.yaml").write_text(f"{section}: {{name: 'openai:x', args: {{openai_proxy: 'http://127.0.0.1:9'}}}}")
    with pytest.raises(UsageError, match=r"not trusted.*set the client option openai_proxy"):
        load_config()


def test_a_config_that_was_only_found_needs_trust_to_name_a_store():
    Path("agentcli.yaml").write_text("store: postgresql://me:hush-hush@127.0.0.1/docs")
    with pytest.raises(UsageError, match=r"not trusted.*send data to postgresql://me:\*\*\*@127.0.0.1/docs"):
        load_config()
