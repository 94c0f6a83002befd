"""Checks request bodies, read from stdin, against the providers' own types."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from anthropic.types.message_create_params import MessageCreateParams
from botocore.session import get_session  # type: ignore[import-untyped]
from botocore.validate import ParamValidator  # type: ignore[import-untyped]
from google.genai import types
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses.response_create_params import ResponseCreateParams
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError


class GeminiRequest(BaseModel):
    """The REST envelope, which the SDK builds by hand around these types."""

    model_config = ConfigDict(extra="forbid")
    contents: list[types.Content]
    tools: list[types.Tool]
    toolConfig: types.ToolConfig
    systemInstruction: types.Content | None = None
    generationConfig: types.GenerationConfig | None = None


ADAPTERS: dict[str, TypeAdapter[Any]] = {
    "chat": TypeAdapter(CompletionCreateParams),
    "responses": TypeAdapter(ResponseCreateParams),
    "anthropic": TypeAdapter(MessageCreateParams),
}
CONVERSE = get_session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape


def forced(value: object) -> object:
    """Pydantic validates the items of an `Iterable` only when they are read."""
    if isinstance(value, dict):
        return {key: forced(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [forced(item) for item in value]
    return value


def is_accepted(format_name: str, body: dict[str, Any]) -> bool:
    """A typed dictionary drops the keys that it does not know, so nothing may be lost."""
    try:
        if format_name == "converse":
            return not ParamValidator().validate({"modelId": "m", **body}, CONVERSE).has_errors()
        if format_name == "gemini":
            GeminiRequest.model_validate_json(json.dumps(body))
            return True
        return forced(ADAPTERS[format_name].validate_python(body)) == body
    except ValidationError:
        return False


def main() -> None:
    requests: list[dict[str, Any]] = json.load(sys.stdin)
    for request in requests:
        format_name, body = request["format"], request["body"]
        if not is_accepted(format_name, body):
            sys.exit(f"{format_name} refuses {json.dumps(body)}")
        # The check must be able to fail, deep in the history too.
        if is_accepted(format_name, json.loads(json.dumps(body).replace('"role"', '"rol"'))):
            sys.exit(f"{format_name} accepts a misspelt key")
    print(len(requests), "accepted")


main()
