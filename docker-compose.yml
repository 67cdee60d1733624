# Written by `hallwatch compose`; run that again rather than edit this. Start it with `docker compose up`.
# Ports are on loopback. To change that, set HALLWATCH_HTTP_HOST, HALLWATCH_HTTP_PORT, HALLWATCH_MQTT_HOST or
# HALLWATCH_MQTT_PORT in a `.env` file beside this one.
name: hallwatch-home-example

x-locked: &locked
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 2m, max-file: "3"}
  # A process touches this file whenever a message that it sent to itself comes back from the broker.
  healthcheck:
    test: [CMD-SHELL, "find /tmp/health -newermt '-20 seconds' | grep -q ."]
    interval: 15s
    timeout: 10s
    retries: 2
    start_period: 2m

x-settings: &settings
  HALLWATCH_HTTP_PORT: "${HALLWATCH_HTTP_PORT:-8000}"
  HALLWATCH_MQTT_PORT: "${HALLWATCH_MQTT_PORT:-1884}"
  HALLWATCH_RETENTION_DAYS: "${HALLWATCH_RETENTION_DAYS:-}"
  HALLWATCH_AGENT_WAIT_SECONDS: "${HALLWATCH_AGENT_WAIT_SECONDS:-}"

x-service: &service
  <<: *locked
  image: hallwatch:0.1.0
  environment: *settings
  extra_hosts: ["host.docker.internal:host-gateway"]

# An agent can reach the broker, and nothing outside.
x-agent: &agent
  <<: *locked
  image: hallwatch-agent:0.1.0
  networks: [agents]

services:
  # Makes the secrets at first start, and hands each container its login through a volume that no other can see.
  broker:
    <<: *service
    build:
      context: "."
      target: hallwatch
      args: {BASE: "${HALLWATCH_BASE:-debian:bookworm-slim}"}
    pull_policy: build
    command:
      - serve
      - broker
      - --health-file=/tmp/health
      - --site=home
      - "--agent=front_door"
      - "--agent=entrance"
      - "--agent=hall"
      - "--agent=kitchen"
      - "--agent=fridge"
      - "--agent=bathroom"
      - "--agent=bedroom"
      - "--agent=bed"
      - "--agent=living_room"
      - "--agent=sofa"
    networks: [default, agents]
    ports: ["${HALLWATCH_MQTT_HOST:-127.0.0.1}:${HALLWATCH_MQTT_PORT:-1884}:${HALLWATCH_MQTT_PORT:-1884}"]
    volumes:
      - data:/data
      - keys:/data/keys
      - broker:/data/broker
      - login-ingest:/logins/ingest
      - login-monitor:/logins/monitor
      - login-miner:/logins/miner
      - login-notifier:/logins/notifier
      - login-gateway:/logins/gateway
      - login-agent-front_door:/logins/1
      - login-agent-entrance:/logins/2
      - login-agent-hall:/logins/3
      - login-agent-kitchen:/logins/4
      - login-agent-fridge:/logins/5
      - login-agent-bathroom:/logins/6
      - login-agent-bedroom:/logins/7
      - login-agent-bed:/logins/8
      - login-agent-living_room:/logins/9
      - login-agent-sofa:/logins/10

  # Adds the site, prints the addresses and the alerts, and is where to run `hallwatch` commands.
  console:
    <<: *service
    command:
      - serve
      - console
      - --health-file=/tmp/health
      - --speed=${HALLWATCH_SPEED:-7200}
      - --floorplan=/opt/hallwatch/floorplans/flat.yaml
      - --simulate
    environment:
      <<: *settings
      HALLWATCH_HTTP_HOST: "${HALLWATCH_HTTP_HOST:-127.0.0.1}"
      HALLWATCH_MQTT_HOST: "${HALLWATCH_MQTT_HOST:-127.0.0.1}"
    volumes: ["data:/data", "keys:/data/keys:ro"]

  gateway:
    <<: *service
    command: [serve, gateway, --broker-file=/login/url, --health-file=/tmp/health]
    ports: ["${HALLWATCH_HTTP_HOST:-127.0.0.1}:${HALLWATCH_HTTP_PORT:-8000}:${HALLWATCH_HTTP_PORT:-8000}"]
    volumes: ["data:/data", "login-gateway:/login:ro"]

  ingest:
    <<: *service
    command: [serve, ingest, --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["data:/data", "login-ingest:/login:ro"]

  monitor:
    <<: *service
    command: [serve, monitor, --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["data:/data", "login-monitor:/login:ro"]

  miner:
    <<: *service
    command: [serve, miner, --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["data:/data", "login-miner:/login:ro"]

  notifier:
    <<: *service
    command: [serve, notifier, --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["data:/data", "login-notifier:/login:ro"]

  agent-front_door:
    <<: *agent
    build:
      context: "."
      target: agent
      args: {BASE: "${HALLWATCH_BASE:-debian:bookworm-slim}"}
    pull_policy: build
    command: [--site=home, "--sensor=front_door", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-front_door:/login:ro"]

  agent-entrance:
    <<: *agent
    command: [--site=home, "--sensor=entrance", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-entrance:/login:ro"]

  agent-hall:
    <<: *agent
    command: [--site=home, "--sensor=hall", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-hall:/login:ro"]

  agent-kitchen:
    <<: *agent
    command: [--site=home, "--sensor=kitchen", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-kitchen:/login:ro"]

  agent-fridge:
    <<: *agent
    command: [--site=home, "--sensor=fridge", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-fridge:/login:ro"]

  agent-bathroom:
    <<: *agent
    command: [--site=home, "--sensor=bathroom", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-bathroom:/login:ro"]

  agent-bedroom:
    <<: *agent
    command: [--site=home, "--sensor=bedroom", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-bedroom:/login:ro"]

  agent-bed:
    <<: *agent
    command: [--site=home, "--sensor=bed", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-bed:/login:ro"]

  agent-living_room:
    <<: *agent
    command: [--site=home, "--sensor=living_room", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-living_room:/login:ro"]

  agent-sofa:
    <<: *agent
    command: [--site=home, "--sensor=sofa", --broker-file=/login/url, --health-file=/tmp/health]
    volumes: ["login-agent-sofa:/login:ro"]

networks:
  default:
  agents: {internal: true}

volumes:
  data:
  keys:
  broker:
  login-ingest:
  login-monitor:
  login-miner:
  login-notifier:
  login-gateway:
  login-agent-front_door:
  login-agent-entrance:
  login-agent-hall:
  login-agent-kitchen:
  login-agent-fridge:
  login-agent-bathroom:
  login-agent-bedroom:
  login-agent-bed:
  login-agent-living_room:
  login-agent-sofa:
