"""Prints botocore's SigV4 signature for the request on stdin."""

import json
import sys
from typing import Any

from botocore.auth import SigV4Auth  # type: ignore[import-untyped]
from botocore.awsrequest import AWSRequest  # type: ignore[import-untyped]
from botocore.credentials import Credentials  # type: ignore[import-untyped]

sent: dict[str, Any] = json.load(sys.stdin)
request = AWSRequest("POST", sent["url"], {"x-amz-date": sent["date"]}, sent["body"])
request.context["timestamp"] = sent["date"]
signer = SigV4Auth(Credentials("test-id", "test-secret"), "bedrock", "eu-west-1")
print(signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request))
