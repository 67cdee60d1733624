# Build both images from the Dockerfile, and push them where your cluster can pull them.
image:
  repository: hallwatch
  agentRepository: hallwatch-agent
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you make, which holds postgresql://USER:PASSWORD@HOST/NAME.
database:
  secret: hallwatch-database
  key: url

# Every broker login follows from this. Left empty, it is made at the first install and kept.
# Give 64 or more random characters if you deploy with `helm template`, which cannot read the one that was made.
masterSecret: ""

# More HALLWATCH_* settings for every service: in the clear, and from Secrets of yours.
env: {}
envFromSecrets: []

podAnnotations: {}
nodeSelector: {}
tolerations: []

# A service's sites fall into `shares`, which its replicas divide among themselves. Change `replicas` at any time;
# replicas beyond the number of shares are spares. Choose `shares` before you install.
workers:
  ingest:
    replicas: 2
    shares: 6
    resources: {requests: {cpu: 200m, memory: 192Mi}, limits: {memory: 1Gi}}
  agents:
    replicas: 2
    shares: 6
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 2Gi}}
  monitor:
    replicas: 2
    shares: 6
    resources: {requests: {cpu: 200m, memory: 256Mi}, limits: {memory: 4Gi}}
  notifier:
    replicas: 2
    shares: 6
    resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 1Gi}}
  miner: # Each share trains in a process of its own.
    replicas: 2
    shares: 2
    resources: {requests: {cpu: 50m, memory: 256Mi}, limits: {memory: 2Gi}}

# Sites that have a pod for each movement sensor, in place of packed agents: {SITE: [SENSOR, ...]}. List them all.
ownAgents: {}
ownAgentResources: {requests: {cpu: 10m, memory: 48Mi}, limits: {memory: 128Mi}}

gateway:
  replicas: 2
  resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 2Gi}}
  # The addresses of your ingress controller's pods, such as 10.42.0.0/16. Their X-Forwarded-* headers are believed.
  trustedProxies: ""

broker:
  resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {memory: 2Gi}}
  # It serves this long after it is told to stop. So in an upgrade it goes last, with the image pulled and the nodes calm.
  lingerSeconds: 45
  # Keeps queued readings across a restart.
  storage: {size: 2Gi, className: null}
  # For devices and homes' links. A type other than ClusterIP needs TLS.
  service: {type: ClusterIP, annotations: {}}
  # A Secret of type kubernetes.io/tls. With it the port is 8883, and without it 1883.
  tlsSecret: ""

ingress:
  host: "" # There is none without this.
  className: null
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the page, and the broker's port for devices, as a NetworkPolicy's `from`. Empty is anybody.
  pageFrom: []
  devicesFrom: []

# Both need the Prometheus Operator.
prometheus:
  rules: false
  # A Secret whose `token` is an admin's. With it, /metrics is scraped.
  tokenSecret: ""
  labels: {}
