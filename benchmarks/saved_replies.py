"""Keeps a model's replies on disk, so that all that comes after a reply can be tuned and measured without the model."""

import json
import pickle
from dataclasses import replace

from agentcli.models.chat import Model
from agentcli.storage import atomic, short_hash


def save_replies_in(folder):
    """From now on, a request that was made before gets the reply that it got then."""
    folder.mkdir(parents=True, exist_ok=True)
    ask_the_model = Model.complete

    def complete(model, request):
        messages = [(message.type, message.text) for message in request.messages]
        asked = [model.endpoint.name, messages, request.stop, request.schema, request.brief, request.scored]
        path = folder / short_hash(json.dumps(asked))
        if path.exists():
            reply = pickle.loads(path.read_bytes())
            model.observer.called(reply, 0.0)
            return reply

        reply = ask_the_model(model, request)
        with atomic(path) as scratch:
            scratch.write_bytes(pickle.dumps(replace(reply, parts=[])))
        return reply

    Model.complete = complete
