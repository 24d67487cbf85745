"""Chooses a run's judge."""

from agentcli.checking.encoder.judge import EncoderJudge
from agentcli.checking.judges import Judge
from agentcli.checking.model_judge import ModelJudge
from agentcli.config.model_names import share_a_server
from agentcli.config.settings import AgentSettings, ModelSettings
from agentcli.errors import UsageError
from agentcli.models.chat import Model
from agentcli.models.endpoint import find_endpoint


def judge_for(settings: AgentSettings, writer: Model) -> Judge | None:
    """`writer` is the model that answers. A small one does not judge itself."""
    if settings.verify == "off":
        return None
    name = settings.judge
    if name in ("auto", writer.endpoint.name):
        return EncoderJudge() if writer.profile.small else ModelJudge(writer)
    if name == "encoder":
        return EncoderJudge()

    model = Model(settings_of_judge(name, writer))
    model.observer = writer.observer
    return ModelJudge(model)


def settings_of_judge(name: str, writer: Model) -> ModelSettings:
    """A model of the writer's provider is reached in the same way. Another provider must not get its key."""
    has_provider = ":" in name  # a bare word is more likely a slip for `encoder` than a model of that server
    is_on_same_server = has_provider and share_a_server(name, writer.endpoint.name)
    shared = {"base_url", "api_key_env", "timeout"} if is_on_same_server else set()
    settings = ModelSettings(name=name, **writer.settings.model_dump(include=shared))
    try:
        find_endpoint(settings)
    except UsageError as error:
        raise UsageError(f"The judge is auto, encoder or a model's name. {error}") from error
    return settings
