# Two images from one base: `agent` (paho, pydantic and the agent's code), and `hallwatch` (the command and Mosquitto).
#   docker build --tag hallwatch .
#   docker build --tag hallwatch-agent --target agent .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
ENV PYTHONPATH=/opt/hallwatch:/opt/libraries PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates python3 tzdata \
 && apt-get clean && rm -rf /var/lib/apt/lists/* /var/cache/debconf/*-old /usr/share/zoneinfo/right \
 && find /usr/share/doc /usr/share/man -type f -not -name copyright -delete \
 && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp hallwatch \
 && install --directory --owner hallwatch --group hallwatch --mode 700 /login

FROM python AS pip
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip && apt-get clean

# Libraries are kept as bytecode alone, without their docstrings, which every container would hold in memory.
FROM pip AS agent-libraries
COPY requirements-agent.txt /
RUN pip install --no-cache-dir --no-deps --no-compile --only-binary :all: --target /opt/libraries \
      -r /requirements-agent.txt \
 && python3 -OO -X no_debug_ranges -m compileall -q -b /opt/libraries \
 && find /opt/libraries -name '*.py' -delete

FROM pip AS code
COPY . /source
RUN pip install --no-cache-dir --no-deps --target /opt/hallwatch /source \
 && mkdir /opt/agent \
 && cd /opt/hallwatch \
 && cp --archive --parents hallwatch node_agent services/__init__.py services/bus services/runtime /opt/agent

FROM python AS agent
USER 10001:10001
ENTRYPOINT ["python3", "-P", "-m", "node_agent"]
COPY --from=agent-libraries /opt/libraries /opt/libraries
COPY --from=code /opt/agent /opt/hallwatch

FROM pip AS libraries
RUN apt-get install --yes --no-install-recommends binutils
COPY requirements.txt /
# Symbols, tests and what only a compiler reads are left out. So are optional parts: RapidFuzz's second build, Pygments'
# lexers, and the `httpx` command, which its library would load. Alembic and Apprise find their parts by listing source
# files, so theirs stay, empty. What a wheel bundles in `.libs` has been patched, and `strip` would break it.
RUN pip install --no-cache-dir --no-deps --no-compile --only-binary :all: --target /opt/libraries -r /requirements.txt \
 && cd /opt/libraries \
 && rm -rf bin httpx/_main.py numpy/_core/_simd.*.so pygments/lexers/[a-z]*.py pygments/lexers/_*_builtins.py \
 && find rapidfuzz -name '*_x86_64_v3.*.so' -delete \
 && find numpy scipy sklearn -name tests -prune -exec rm -rf {} + \
 && rm -rf sqlalchemy/testing alembic/testing joblib/test \
 && find . -name '*.so' -not -path '*.libs/*' -exec strip --strip-unneeded {} + \
 && find . -type f -regextype egrep -regex '.*\.(pyi|pyx|pxd|pxi|tp|h|c|cpp|a|po)' -delete \
 && python3 -X no_debug_ranges -m compileall -q --invalidation-mode unchecked-hash alembic apprise \
 && find alembic apprise -name '*.py' -exec truncate --size 0 {} + \
 && find . -name '*.py' -not -path './alembic/*' -not -path './apprise/*' >/sources \
 && xargs -P 2 python3 -OO -X no_debug_ranges -m compileall -q -b </sources \
 && xargs rm </sources \
 && hardlink --ignore-time --quiet .

FROM python AS hallwatch
# A new volume takes the owner of the folder that it is mounted on, so each one's folder is here: the broker hands
# every service, and up to 500 agents, its login through a volume of its own.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends mosquitto mosquitto-clients \
 && apt-get clean && rm -rf /var/lib/apt/lists/* \
 && install --directory --owner hallwatch --group hallwatch --mode 700 /data /data/broker /data/keys \
      $(printf '/logins/%s ' ingest monitor miner agents notifier gateway $(seq 500))
ENV PATH=/opt/hallwatch/bin:$PATH HALLWATCH_DATA=/data HALLWATCH_MQTT_HOST=0.0.0.0 HALLWATCH_HTTP_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
ENTRYPOINT ["hallwatch"]
COPY --from=libraries /opt/libraries /opt/libraries
COPY --from=code /opt/hallwatch /opt/hallwatch
