"""Sends one request to each cloud's path at the URL in the first argument, with its official SDK.

Each request is sent twice: whole, then streamed. The server refuses them all.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

import anthropic
import openai
from botocore.exceptions import ClientError  # type: ignore[import-untyped]
from botocore.session import get_session  # type: ignore[import-untyped]
from google import genai
from google.genai import errors, types
from google.oauth2.credentials import Credentials

URL, TOKEN = sys.argv[1], "test-token"


def azure(stream: bool) -> None:
    client = openai.OpenAI(base_url=f"{URL}/openai/v1/", api_key=TOKEN)
    client.responses.create(model="m", input="Hi", stream=stream)


def azure_chat(stream: bool) -> None:
    client = openai.OpenAI(base_url=f"{URL}/openai/v1/", api_key=TOKEN)
    client.chat.completions.create(
        model="m", messages=[{"role": "user", "content": "Hi"}], max_completion_tokens=9, stream=stream
    )


def vertex_gemini(stream: bool) -> None:
    client = genai.Client(
        vertexai=True,
        project="p",
        location="europe-west4",
        credentials=Credentials(TOKEN),  # type: ignore[no-untyped-call]
        http_options=types.HttpOptions(base_url=URL),
    )
    config = types.GenerateContentConfig(max_output_tokens=9)
    if stream:
        list(client.models.generate_content_stream(model="gemini-m", contents="Hi", config=config))
    client.models.generate_content(model="gemini-m", contents="Hi", config=config)


def vertex_anthropic(stream: bool) -> None:
    client = anthropic.AnthropicVertex(
        project_id="p", region="europe-west4", access_token=TOKEN, base_url=f"{URL}/v1"
    )
    client.messages.create(
        model="claude-m@1", max_tokens=9, messages=[{"role": "user", "content": "Hi"}], stream=stream
    )


def bedrock(stream: bool) -> None:
    os.environ["AWS_BEARER_TOKEN_BEDROCK"] = TOKEN
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    client = get_session().create_client("bedrock-runtime", region_name="eu-west-1", endpoint_url=URL)
    (client.converse_stream if stream else client.converse)(
        modelId="arn:aws:bedrock:eu-west-1:1:inference-profile/eu.m-v1:0",
        messages=[{"role": "user", "content": [{"text": "Hi"}]}],
        inferenceConfig={"maxTokens": 9},
    )


CLIENTS: list[Callable[[bool], None]] = [azure, azure_chat, vertex_gemini, vertex_anthropic, bedrock]
for send in CLIENTS:
    for is_streamed in (False, True):
        with suppress(openai.BadRequestError, anthropic.BadRequestError, errors.ClientError, ClientError):
            send(is_streamed)
