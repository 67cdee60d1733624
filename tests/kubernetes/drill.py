"""Runs beside the cluster: installs the chart, makes each fault with falls under way, and writes down what it saw.

python -m tests.kubernetes.drill FOLDER
"""

import json
import os
import signal
import subprocess
import sys
import time
from base64 import b64decode
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from services.bus.address import Address
from services.deploy.wiring import WORKERS
from services.store import alerts, journal
from services.store.database import Store
from tests.databases import postgres_server
from tests.docker.engine import CHECKOUT
from tests.kubernetes.homes import HOMES, SENSORS, STILL_SECONDS, Residents, enrol_homes
from tests.services.notifier.rig import Receiver

CONTROL = "10.99.0.1"
IMAGES = {"repository": "hallwatch-test-kubernetes", "agentRepository": "hallwatch-test-kubernetes-agent"}
SHARES = [f"{name}-{number + 1}" for name in WORKERS for number in range(2 if name == "miner" else 6)]
PATIENCE = 240
FALLS_PER_FAULT = 3
USER = 10001


def command(*words, given=None):
    return subprocess.run(words, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def get(*words):
    return json.loads(command("kubectl", "get", *words, "--output=json"))


def pods(part=None):
    return get("pods", f"--selector=app.kubernetes.io/component{f'={part}' if part else ''}")["items"]


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(1)


def is_rolled_out():
    """Every pod is new and ready, and no other is left."""
    owners = get("deployments,statefulsets")["items"]
    return all(
        owner["status"].get("observedGeneration") == owner["metadata"]["generation"]
        and {owner["status"].get(count) for count in ("replicas", "updatedReplicas", "readyReplicas")}
        == {owner["spec"]["replicas"]}
        for owner in owners
    ) and len(pods()) == sum(owner["spec"]["replicas"] for owner in owners)


def helm(*settings):
    values = {"image": IMAGES | {"tag": "1", "pullPolicy": "Never"}, "ownAgents": {HOMES[-1]: SENSORS}}
    chart = CHECKOUT / "charts/hallwatch"
    command("helm", "upgrade", "--install", "care", chart, "--values=-", *settings, given=json.dumps(values))


def install(folder, database):
    """In a namespace that enforces the strictest of the Pod Security Standards."""
    (disk := folder / "disk").mkdir()
    os.chown(disk, USER, USER)
    spec = {"capacity": {"storage": "2Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": str(disk)}}
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec}
    command("kubectl", "apply", "--filename=-", given=json.dumps(volume))
    command("kubectl", "label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    command("kubectl", "create", "secret", "generic", "hallwatch-database", f"--from-literal=url={database}")
    helm()


def process_of(part):
    """A pod's host name is its name."""
    name = pods(part)[0]["metadata"]["name"]
    for process in psutil.process_iter(["cmdline", "environ"]):
        if (process.info["environ"] or {}).get("HOSTNAME") == name and "serve" in process.info["cmdline"]:
            return process
    raise LookupError(name)


class Drill:
    def __init__(self, residents, phone):
        self.residents, self.phone, self.faults = residents, phone, []
        self._upright = iter(HOMES)

    def _parts(self):
        return [*(home for home in HOMES if home not in self.residents.fallen), *SHARES]

    def until_watched(self):
        since, signs = time.time(), self.residents.signs
        until(lambda: all(signs[part] and signs[part][-1] > since for part in self._parts()), "every home and share")

    @contextmanager
    def fault(self, name):
        for _ in range(FALLS_PER_FAULT):
            self.residents.fall(next(self._upright))
        began = time.time()
        yield
        self.until_watched()
        ended, signs = time.time(), self.residents.signs
        moments = {part: [began, *(at for at in signs[part] if at > began)] for part in self._parts()}
        gap, part = max((later - earlier, part) for part in moments for earlier, later in pairwise(moments[part]))
        self.faults.append({"name": name, "gap": gap, "part": part, "seconds": ended - began})
        print(self.faults[-1], flush=True)

    def told(self):
        return [(body["site"], body["alert"]) for body in self.phone.got("/") if body["event"] == "opened"]

    def until_falls_are_told(self):
        until(lambda: self.residents.fallen.keys() <= {site for site, _ in self.told()}, "an alert for each fall")

    def run(self):
        frozen = []
        for parts in (["notifier", "ingest"], ["monitor", "agents", "miner"]):
            with self.fault(f"Freeze a pod of {', '.join(parts)}"):
                for part in parts:
                    frozen.append(process_of(part))
                    frozen[-1].send_signal(signal.SIGSTOP)
                self.until_watched()
        self.until_falls_are_told()
        with self.fault("Thaw them"):
            for process in frozen:
                process.send_signal(signal.SIGCONT)
            until(is_rolled_out, "the thaw")
        with self.fault("Delete a pod of each service, and kill a monitor and an ingest"):
            doomed = [pods(part)[0] for part in (*WORKERS, "gateway")]
            for part in ("monitor", "ingest"):
                process_of(part).kill()
            command("kubectl", "delete", "pods", *(pod["metadata"]["name"] for pod in doomed))
            until(is_rolled_out, "new pods")
        with self.fault("Delete a sensor's own agent"):
            agent = get("pods", "--selector=hallwatch/own-agent")["items"][0]
            command("kubectl", "delete", "pod", agent["metadata"]["name"])
        for count in (3, 2):
            with self.fault(f"Scale to {count}"):
                command("kubectl", "scale", f"--replicas={count}", *(f"deployment/care-{name}" for name in WORKERS))
                until(is_rolled_out, f"{count} replicas")
                until(lambda count=count: monitors_at_work() == count, "each monitor to have had a share")
        with self.fault("Restart the broker"):
            command("kubectl", "delete", "pod", "care-broker-0")
        with self.fault("Rolling upgrade"):
            old = {pod["metadata"]["uid"] for pod in pods()}
            helm("--set-string=image.tag=2")
            until(is_rolled_out, "the upgrade")
            assert old.isdisjoint(pod["metadata"]["uid"] for pod in pods())
        self.until_falls_are_told()


def monitors_at_work():
    return sum("has started" in command("kubectl", "logs", pod["metadata"]["name"]) for pod in pods("monitor"))


def metrics_of_each_gateway():
    """With the first gateway's token."""
    gateways = pods("gateway")
    token = command("kubectl", "exec", gateways[0]["metadata"]["name"], "--", "cat", "/data/token").strip()
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=30) as client:
        pages = [client.get(f"http://{pod['status']['podIP']}:8000/metrics").text for pod in gateways]
    return [[sample for family in text_string_to_metric_families(page) for sample in family.samples] for page in pages]


def journalled(store):
    with store.reading() as connection:
        return {home: [it.rpartition("|")[2] for it in journal.receipts(connection, home, after=0)] for home in HOMES}


def told_alerts(store, phone):
    with store.reading() as connection:
        opened = [alert for home in HOMES for alert in alerts.openings(connection, home)]
    return opened, [(body["site"], body["event"], (body["alert"] or {}).get("id")) for body in phone.got("/")]


def observe(store, phone):
    login = Address.parse(b64decode(get("secret", "care-logins")["data"]["gateway"]).decode())
    residents = Residents(replace(login, host=get("service", "broker")["spec"]["clusterIP"]))
    residents.start()
    until(lambda: all(f"ready {home}" in residents.signs for home in HOMES) and is_rolled_out(), "the install")
    print("The broker is on", pods("broker")[0]["spec"]["nodeName"], flush=True)
    residents.walking.set()
    drill = Drill(residents, phone)
    drill.until_watched()
    drill.run()
    metrics = metrics_of_each_gateway()
    residents.walking.clear()  # From here on every home is still, so alerts are counted before the readings are.
    opened, delivered = told_alerts(store, phone)
    with suppress(AssertionError):  # The test says which are missing.
        until(lambda: all(residents.sent[home][-1] in got for home, got in journalled(store).items()), "the readings")
    return {
        "nodes": sorted({pod["spec"]["nodeName"] for pod in pods()}),
        "faults": drill.faults,
        "sent": residents.sent,
        "journalled": journalled(store),
        "due": {home: at + STILL_SECONDS for home, at in residents.fallen.items()},
        "opened": [(alert.site, alert.id, alert.kind, alert.time.timestamp()) for alert in opened],
        "delivered": delivered,
        "gateways": [sum(it.value for it in samples if it.name == "hallwatch_site_watched") for samples in metrics],
        "metrics": sorted({sample.name for sample in metrics[0]}),
    }


def main(folder):
    with (
        postgres_server(CONTROL, clients="10.0.0.0/8") as database,
        closing(Store(database)) as store,
        closing(Receiver(CONTROL)) as phone,
    ):
        try:
            install(folder, database)
            enrol_homes(store, phone.url("/"))
            (folder / "report.json").write_text(json.dumps(observe(store, phone)))
        except BaseException:
            for words in ("get pods -o wide", "logs --prefix --tail 12 -l app.kubernetes.io/name=hallwatch"):
                subprocess.run(["kubectl", *words.split()], check=False)
            raise


if __name__ == "__main__":
    main(Path(sys.argv[1]))
