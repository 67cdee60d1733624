"""The chart on a real cluster of two nodes, with 50 live homes, through every fault of `drill.py`."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from tests.docker.engine import CHECKOUT, make_base, run
from tests.kubernetes.drill import IMAGES
from tests.kubernetes.homes import FALLS, HOMES, STILL_SECONDS

pytestmark = [pytest.mark.kubernetes, pytest.mark.timeout(2400)]

TOOLS = CHECKOUT / ".tools/kubernetes/bin"
WATCHED_AGAIN_SECONDS = 20


def save_images(folder):
    """Tag 2 is what the release is upgraded to."""
    base, names = make_base(), ["hallwatch-test-pause:1"]
    for target, repository in zip(("hallwatch", "agent"), IMAGES.values(), strict=True):
        tags = [f"{repository}:{tag}" for tag in (1, 2)]
        options = f"--build-arg=BASE={base}", f"--target={target}", *(f"--tag={tag}" for tag in tags)
        run("docker", "build", *options, CHECKOUT, timeout=1500)
        names += tags
    run("tar", "--create", "--file", folder / "pause.tar", "--directory=/bin", "busybox")
    run("docker", "import", '--change=ENTRYPOINT ["/busybox", "sleep", "inf"]', folder / "pause.tar", names[0])
    run("docker", "save", "--output", folder / "images.tar", *names)
    run("docker", "rmi", "--no-prune", *names)


def containers_cgroups():
    return {path for pattern in ("k8s.io/**/", "*/k8s.io/**/") for path in Path("/sys/fs/cgroup").glob(pattern)}


@pytest.fixture(scope="module")
def report():
    if not (shutil.which("kubelet", path=TOOLS) and os.geteuid() == 0):
        pytest.fail("Run `make test-kubernetes` as root: it installs Kubernetes in .tools/.")
    before = containers_cgroups()
    with tempfile.TemporaryDirectory(prefix="cluster-") as scratch:
        save_images(folder := Path(scratch))
        namespaces = "unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"
        drill = Path(__file__).with_name("cluster.sh"), folder, sys.executable, "-m", "tests.kubernetes.drill", folder
        environment = {"PATH": f"{TOOLS}:{os.environ['PATH']}:/usr/sbin:/sbin", "HOME": scratch}
        try:
            subprocess.run([*namespaces, *drill], cwd=CHECKOUT, env=environment, check=True, timeout=1200)
        except subprocess.SubprocessError:
            print(run("sh", "-c", "tail -n 5 *.log", cwd=folder).stdout)
            raise
        finally:
            for cgroup in sorted(containers_cgroups() - before, reverse=True):  # Only an empty one can be removed.
                with suppress(OSError):
                    cgroup.rmdir()
        return json.loads((folder / "report.json").read_text())


def test_pods_ran_on_both_nodes_and_each_gateway_sees_every_home_watched(report):
    assert report["nodes"] == ["node-1", "node-2"]
    assert report["gateways"] == [len(HOMES)] * 2


def test_no_reading_is_lost_or_doubled(report):
    assert {home: Counter(ids) for home, ids in report["journalled"].items()} == {
        home: Counter(ids) for home, ids in report["sent"].items()
    }


def test_each_fall_raises_one_alert_when_it_was_due_and_nothing_is_delivered_twice(report):
    """An outage longer than the limit raises alerts too. One of those that ends at once may be told only as ended."""
    delivered = Counter(map(tuple, report["delivered"]))
    stills = [(site, alert, at) for site, alert, kind, at in report["opened"] if kind in FALLS]
    assert report["due"]
    for home, due in report["due"].items():
        ((alert, at),) = [(alert, at) for site, alert, at in stills if site == home and at > due - STILL_SECONDS / 2]
        assert abs(at - due) < WATCHED_AGAIN_SECONDS
        assert delivered[home, "opened", alert] == 1
    assert {(site, alert) for site, _, alert in delivered} == {(site, alert) for site, alert, _ in stills}
    assert set(delivered.values()) == {1}


def test_every_home_and_share_is_watched_again_within_20_seconds(report):
    for fault in report["faults"]:
        print("{name}: {gap:.1f} s at {part}, in a fault of {seconds:.0f} s".format(**fault))
    assert all(fault["gap"] <= WATCHED_AGAIN_SECONDS for fault in report["faults"])


def rendered(*settings):
    return run(TOOLS / "helm", "template", "care", CHECKOUT / "charts/hallwatch", *settings, check=False)


def test_the_optional_parts_render_and_the_rules_name_only_metrics_that_exist(report):
    page = "ingress.host=care.example,ingress.tlsSecret=page,gateway.trustedProxies=10.0.0.0/8"
    text = rendered(f"--set={page},prometheus.rules=true,prometheus.tokenSecret=t,broker.tlsSecret=b").stdout
    kinds = {document["kind"]: document for document in yaml.safe_load_all(text) if document}
    assert {"Ingress", "ServiceMonitor", "NetworkPolicy", "PodDisruptionBudget"} <= kinds.keys()
    named = set(re.findall(r"hallwatch_\w+", json.dumps(kinds["PrometheusRule"])))
    assert named and named <= set(report["metrics"])


@pytest.mark.parametrize("setting", ["broker.service.type=LoadBalancer", "ingress.host=care.example"])
def test_nothing_is_opened_to_the_outside_without_tls(setting):
    assert "tlsSecret" in rendered(f"--set={setting},gateway.trustedProxies=10.0.0.0/8").stderr
