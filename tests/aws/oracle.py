"""Answers questions about AWS from botocore's signer, service models and endpoint rules.

Usage: oracle.py QUESTION FILE. The file holds a JSON list, and a list of answers is printed.
It sends nothing.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import botocore.session
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.endpoint_provider import EndpointProvider
from botocore.model import Shape

Case = dict[str, Any]
SESSION = botocore.session.Session()
MODELS = {"2011-01-01": "autoscaling", "2016-11-15": "ec2", "2011-06-15": "sts"}


def authorization(case: Case) -> str:
    keys = Credentials(case["id"], case["secret"], case["token"] or None)
    signer = SigV4Auth(keys, case["service"], case["region"])
    request = AWSRequest(case["method"], case["url"], case["headers"], case["body"].encode())
    request.context["timestamp"] = case["time"]
    signer._modify_request_before_signing(request)
    text = signer.string_to_sign(request, signer.canonical_request(request))
    signer._inject_signature_to_request(request, signer.signature(text, request))
    return str(request.headers["Authorization"])


def endpoint(case: Case) -> str:
    loader = SESSION.get_component("data_loader")
    rules = EndpointProvider(loader.load_service_model(case["service"], "endpoint-rule-set-1"),
                             loader.load_data("partitions"))
    return str(rules.resolve_endpoint(Region=case["region"], UseFIPS=case["fips"], UseDualStack=case["dual"]).url)


def has_path(shape: Shape, path: list[str], is_ec2: bool) -> bool:
    if shape.type_name == "list":
        if not is_ec2:
            if path[:1] != [shape.member.serialization.get("name", "member")]:
                return False
            path = path[1:]
        return bool(path) and path[0].isdigit() and has_path(shape.member, path[1:], is_ec2)
    if shape.type_name != "structure":
        return not path
    for name, member in shape.members.items():
        spelt = member.serialization.get("name", name)
        if path[:1] == [spelt[0].upper() + spelt[1:]]:
            return has_path(member, path[1:], is_ec2)
    return False


def mistakes(form: Case) -> str:
    """The parameters that the model does not know, and the required ones that are missing."""
    service = MODELS[form.pop("Version")]
    shape = SESSION.get_service_model(service).operation_model(form.pop("Action")).input_shape
    unknown = [name for name in form if not has_path(shape, name.split("."), service == "ec2")]
    given = {name.split(".")[0] for name in form}
    missing = [name for name in shape.required_members
               if shape.members[name].serialization.get("name", name) not in given]
    return " ".join(unknown + missing)


def size(case: Case) -> list[Any]:
    """From moto's copy of DescribeInstanceTypes, which was recorded from AWS."""
    from moto.ec2.models.instance_types import INSTANCE_TYPES

    return [[name, info["VCpuInfo"]["DefaultVCpus"], info["MemoryInfo"]["SizeInMiB"],
             "arm64" in info["ProcessorInfo"]["SupportedArchitectures"]]
            for name, info in INSTANCE_TYPES.items()]


QUESTIONS: dict[str, Callable[[Case], Any]] = {
    "authorization": authorization, "endpoint": endpoint, "mistakes": mistakes, "sizes": size}

with open(sys.argv[2], encoding="utf-8") as file:
    print(json.dumps([QUESTIONS[sys.argv[1]](case) for case in json.load(file)]))
