"""A cloud provider and an expander behind gRPC, for tests. Its machines exist only in memory."""

import argparse
import base64
import json
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, json_format, message_factory
from google.protobuf.descriptor import MethodDescriptor

Json = dict[str, Any]
RUNNING, CREATING = 1, 2
SOLD_OUT = {"errorCode": "SoldOut", "errorMessage": "none left", "instanceErrorClass": 1}


@dataclass
class Group:
    min: int = 0
    max: int = 10
    size: int = 0
    instances: list[Json] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    taints: list[Json] = field(default_factory=list)
    price: float = 0
    options: Json = field(default_factory=dict)  # Laid over the caller's defaults.
    supply: str = "plenty"  # Or "sold-out", or "none", which leaves orders without instances.
    shown_size: int | None = None  # Answered in place of the size.
    disowned: bool = False  # NodeGroupForNode denies its nodes.


class Cloud:
    """The methods are named as the calls are, and take and give messages as JSON."""

    def __init__(self, encode_node: Callable[[Json], bytes]) -> None:
        self.encode_node = encode_node
        self.groups: dict[str, Group] = {}
        self.serials = count(100)
        self.choice: list[str] = []  # The expander keeps the first of these that it is offered.

    def fill(self, name: str) -> None:
        group = self.groups[name]
        while len(group.instances) < group.size and group.supply != "none":
            status: Json = {"instanceState": RUNNING}
            if group.supply == "sold-out":
                status = {"instanceState": CREATING, "errorInfo": SOLD_OUT}
            group.instances.append({"id": f"toy://{name}-{next(self.serials)}", "status": status})

    def Refresh(self, _: Json) -> Json:
        return {}

    def GPULabel(self, _: Json) -> Json:
        return {"label": "toy/gpu"}

    def NodeGroups(self, _: Json) -> Json:
        groups = self.groups.items()
        return {"nodeGroups": [{"id": n, "minSize": g.min, "maxSize": g.max} for n, g in groups]}

    def NodeGroupForNode(self, request: Json) -> Json:
        for name, group in self.groups.items():
            ids = [instance["id"] for instance in group.instances]
            if request["node"]["providerID"] in ids and not group.disowned:
                return {"nodeGroup": {"id": name}}
        return {"nodeGroup": {}}

    def PricingNodePrice(self, request: Json) -> Json:
        start, end = (datetime.fromisoformat(request[f"{x}Timestamp"]) for x in ("start", "end"))
        hourly = self.groups[request["node"]["labels"]["toy/group"]].price
        return {"price": hourly * (end - start).total_seconds() / 3600}

    def NodeGroupTargetSize(self, request: Json) -> Json:
        group = self.groups[request["id"]]
        return {"targetSize": group.size if group.shown_size is None else group.shown_size}

    def NodeGroupNodes(self, request: Json) -> Json:
        return {"instances": self.groups[request["id"]].instances}

    def NodeGroupTemplateNodeInfo(self, request: Json) -> Json:
        group = self.groups[request["id"]]
        name = f"template-{time.monotonic_ns()}"
        labels = {"kubernetes.io/hostname": name, "toy/group": request["id"], **group.labels}
        capacity = {"cpu": {"string": "4"}, "memory": {"string": "16Gi"}, "pods": {"string": "110"}}
        allocatable = capacity | {"cpu": {"string": "3900m"}}
        node = {
            "metadata": {"name": name, "labels": labels},
            "spec": {"taints": group.taints},
            "status": {"capacity": capacity, "allocatable": allocatable},
        }
        return {"nodeBytes": base64.b64encode(self.encode_node(node)).decode()}

    def NodeGroupGetOptions(self, request: Json) -> Json:
        options = request["defaults"] | self.groups[request["id"]].options
        return {"nodeGroupAutoscalingOptions": options}

    def NodeGroupIncreaseSize(self, request: Json) -> Json:
        group = self.groups[request["id"]]
        if request["delta"] <= 0 or group.size + request["delta"] > group.max:
            raise ValueError("the increase is out of bounds")
        group.size += request["delta"]
        self.fill(request["id"])
        return {}

    def NodeGroupDecreaseTargetSize(self, request: Json) -> Json:
        """Careless on purpose: it destroys the machines that are over the new size."""
        if request["delta"] >= 0:
            raise ValueError("the decrease must be negative")
        group = self.groups[request["id"]]
        group.size += request["delta"]
        del group.instances[group.size :]
        return {}

    def NodeGroupDeleteNodes(self, request: Json) -> Json:
        """Careless on purpose: it lowers the size even for a machine that has gone."""
        group = self.groups[request["id"]]
        ids = [node["providerID"] for node in request["nodes"]]
        group.instances = [instance for instance in group.instances if instance["id"] not in ids]
        group.size -= len(ids)
        return {}

    def BestOptions(self, request: Json) -> Json:
        offered = [option["nodeGroupId"] for option in request["options"]]
        kept = [name for name in self.choice if name in offered] or self.choice
        return {"options": [{"nodeGroupId": name} for name in kept[:1]]}


class Server(grpc.GenericRpcHandler):
    """Serves a Cloud with faults, and at /control/Set lets a test change and read it."""

    def __init__(self, protos: list[Path]) -> None:
        files = descriptor_pb2.FileDescriptorSet.FromString(
            subprocess.check_output(
                ["protoc", "--include_imports", "--descriptor_set_out=/dev/stdout"]
                + [f"--proto_path={proto.parent}" for proto in protos]
                + [proto.name for proto in protos]
            )
        )
        self.types = message_factory.GetMessages(files.file)
        self.pool = self.types["kubernetes.Node"].DESCRIPTOR.file.pool
        self.cloud = Cloud(lambda node: self.encode("kubernetes.Node", node))
        self.lock = threading.Lock()
        self.faults: dict[str, Json] = {}  # By "Method", or "Method group".
        self.requests: dict[str, list[Json]] = {}  # By method.

    def encode(self, name: str, message: Json) -> bytes:
        return json_format.ParseDict(message, self.types[name]()).SerializeToString()

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler:
        _, service, name = details.method.split("/")
        if service == "control":
            return grpc.unary_unary_rpc_method_handler(lambda data, _: self.control(data))
        method = self.pool.FindServiceByName(service).methods_by_name[name]
        return grpc.unary_unary_rpc_method_handler(lambda *call: self.answer(method, *call))

    def answer(self, method: MethodDescriptor, data: bytes, call: grpc.ServicerContext) -> bytes:
        message = self.types[method.input_type.full_name].FromString(data)
        request = json_format.MessageToDict(message, preserving_proto_field_name=True)
        with self.lock:
            self.requests.setdefault(method.name, []).append(request)
            fault = self.faults.get(f"{method.name} {request.get('id')}")
            fault = fault or self.faults.get(method.name) or {}
        while fault.get("hangs"):  # It goes on once the fault is lifted, whoever still waits.
            time.sleep(0.05)
        if "compression" in fault:
            call.set_compression(grpc.Compression[fault["compression"]])
        if "status" in fault:
            call.abort(grpc.StatusCode[fault["status"]], fault.get("message", ""))
        with self.lock:
            reply = getattr(self.cloud, method.name)(request)
            return self.encode(method.output_type.full_name, reply)

    def control(self, data: bytes) -> bytes:
        change = json.loads(data)
        with self.lock:
            for name, fields in change.get("groups", {}).items():
                if fields is None:
                    del self.cloud.groups[name]
                    continue
                self.cloud.groups[name] = replace(self.cloud.groups.get(name, Group()), **fields)
                self.cloud.fill(name)
            for key, fault in change.get("faults", {}).items():
                self.faults.pop(key, {}).clear()
                self.faults[key] = fault or {}
            self.cloud.choice = change.get("choice", self.cloud.choice)
            groups = {name: asdict(group) for name, group in self.cloud.groups.items()}
            requests = self.requests.get(change.get("requests"), [])
            return json.dumps({"groups": groups, "requests": requests}).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    here = Path(__file__).parent
    parser.add_argument("--protos", type=Path, default=here, help="has {cloud,expander}.proto")
    parser.add_argument("--keys", type=Path, required=True, help="has ca.crt, tls.crt and tls.key")
    for port in ("plain", "tls", "mutual"):
        parser.add_argument(f"--{port}", required=True, metavar="HOST:PORT")
    flags = parser.parse_args()

    protos = [flags.protos / "cloud.proto", flags.protos / "expander.proto", here / "node.proto"]
    server = grpc.server(ThreadPoolExecutor(32), [Server(protos)])
    ca, cert, key = ((flags.keys / name).read_bytes() for name in ("ca.crt", "tls.crt", "tls.key"))
    server.add_insecure_port(flags.plain)
    server.add_secure_port(flags.tls, grpc.ssl_server_credentials([(key, cert)]))
    server.add_insecure_port(f"unix:{flags.keys}/plain.sock")
    server.add_insecure_port(f"unix-abstract:{flags.keys}")
    mutual = grpc.ssl_server_credentials([(key, cert)], ca, True)
    server.add_secure_port(flags.mutual, mutual)
    server.add_secure_port(f"unix:{flags.keys}/mutual.sock", mutual)
    server.start()
    print("Serving", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
