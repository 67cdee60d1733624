"""Hallwatch as a Home Assistant add-on: the folder that the Supervisor builds, and what it does at each start."""

import json
import logging
import os
from importlib.metadata import version
from pathlib import Path

import httpx
import yaml

from hallwatch.errors import InputError
from hallwatch.floorplan.schema import Floorplan
from services.bus.address import Address
from services.deploy.compose import copy_sources
from services.sites import changes
from services.store import accounts, credentials, sites
from services.store.database import Store

log = logging.getLogger(__name__)

ACCOUNT = "admin"
PORT = 8099
ASKING_SECONDS = 10.0
MARK = "# Written by `hallwatch install addon`; run that again rather than edit this.\n"
CONFIG = {
    "name": "Hallwatch",
    "slug": "hallwatch",
    "description": "Learns how people move through a home, and alerts on what is wrong.",
    "arch": ["aarch64", "amd64"],
    "services": ["mqtt:want"],
    "ingress": True,
    "ingress_port": PORT,
    "panel_icon": "mdi:home-heart",
    "watchdog": f"http://[HOST]:[PORT:{PORT}]/health",
    "backup_pre": "hallwatch backup /data/hallwatch.backup --force",
    "options": {"password": None},
    "schema": {"password": "password"},
}
"""No port is published. A copy of a database in use may be torn, so Home Assistant's backups get one of ours too."""
LAST_STAGE = f"""
# The Supervisor's /data belongs to root, and its ingress calls from this address.
FROM hallwatch AS addon
USER root
ENV HALLWATCH_DATA=/data/hallwatch HALLWATCH_MQTT_HOST=127.0.0.1 HALLWATCH_HTTP_PORT={PORT}
ENV FORWARDED_ALLOW_IPS=172.30.32.2
CMD ["serve", "addon"]
"""


def write_addon(folder: Path) -> None:
    config = folder / "config.yaml"
    if folder.exists() and any(folder.iterdir()) and not (config.is_file() and MARK.encode() in config.read_bytes()):
        raise InputError(f"{folder} is in the way: `hallwatch install addon` did not write it")
    copy_sources(folder)
    config.write_text(MARK + yaml.safe_dump({**CONFIG, "version": version("hallwatch")}), encoding="utf-8")
    with (folder / "Dockerfile").open("a", encoding="utf-8") as file:
        file.write(LAST_STAGE)


def find_broker(supervisor: str) -> Address | None:
    """Home Assistant's own, if an add-on provides it. A home that is already set up is watched without an answer."""
    headers = {"Authorization": f"Bearer {os.environ.get('SUPERVISOR_TOKEN', '')}"}
    try:
        answer = httpx.get(f"{supervisor}/services/mqtt", headers=headers, timeout=ASKING_SECONDS, trust_env=False)
        told = answer.raise_for_status().json()["data"]
        return Address(told["host"], told["port"], told.get("username"), told.get("password"), told.get("ssl", False))
    except (httpx.HTTPError, ValueError, KeyError) as error:
        log.warning("the Supervisor names no MQTT broker, so the page will ask for one: %s", error)
        return None


def follow_login(store: Store, broker: Address) -> None:
    """The Supervisor's login gets another password when the broker's add-on is installed again."""

    def renewed(plan: Floorplan) -> Floorplan:
        sources = (
            source.model_copy(update={"broker": broker.url})
            if not source.linked
            and (str(old := Address.parse(source.broker)), old.username) == (str(broker), broker.username)
            else source
            for source in plan.sources
        )
        return plan.model_copy(update={"sources": tuple(sources)})

    with store.reading() as connection:
        live = [sites.get(connection, name) for name in sites.live_ids(connection)]
    for site in live:
        if renewed(site.floorplan) != site.floorplan:
            changes.edit(store, site.id, renewed)


def set_password(store: Store, options: Path) -> None:
    """Any user of Home Assistant can come through its ingress, so the page keeps its own accounts."""
    password = str(json.loads(options.read_bytes()).get("password") or "")
    try:
        with store.writing() as connection:
            if not accounts.find(connection, ACCOUNT):
                accounts.add(connection, ACCOUNT, "admin", (), credentials.hash_password(password))
            elif not credentials.password_matches(password, accounts.password_hash(connection, ACCOUNT)):
                accounts.set_password(connection, ACCOUNT, credentials.hash_password(password))
    except InputError as error:  # No reason to leave a home unwatched.
        log.error("the add-on's password was not taken: %s", error)
