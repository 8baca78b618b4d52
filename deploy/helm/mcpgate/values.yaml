image:
  # Required: where you pushed the image of deploy/container/Dockerfile.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 3

# An existing Secret with the keys store-url, master-key and admin-key. Each of its keys is a file beside the config,
# so `${file:github-token}` reads a further one.
secretName: mcpgate

# Set one of the two.
tls:
  # A kubernetes.io/tls Secret, for the gateway to serve TLS itself.
  secretName: ""
  # An ingress or a mesh ends TLS. Keys cross the network in the clear from there on.
  endedByProxy: false

# The gateway's config. The chart sets gateway.listen, tls, replicas, store and master_key.
config:
  name: Agent
  mcp_servers: []
  gateway:
    auth:
      keys:
        - {name: admin, key: "${file:admin-key}", roles: [admin]}
    limits:
      drain_seconds: 30

# Further files beside the config, such as rule files, as name: text.
files: {}

# "[::]" in an IPv6 cluster.
bindAddress: 0.0.0.0
# How long a pod that is being stopped goes on serving, while Services and ingresses stop routing to it.
preStopSeconds: 10

service:
  type: ClusterIP
  port: 8787
  annotations: {}

# For the host of config.gateway.public_url.
ingress:
  enabled: false
  className: ""
  tlsSecretName: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the gateway besides its agents' pods, as NetworkPolicy peers. Add the ingress controller and Prometheus.
  clients:
    - podSelector: {}
  # In these namespaces and the release's own, pods labelled mcpgate/server=RELEASE accept connections only from the gateway.
  serverNamespaces: []
  # In these and the release's own, pods labelled mcpgate/agent=RELEASE reach only the gateway, DNS and agentEgress.
  agentNamespaces: []
  # NetworkPolicy egress rules, such as for the model's API.
  agentEgress: []
  # If there are any, the gateway reaches only these, its replicas, its servers' pods and DNS. Include PostgreSQL.
  gatewayEgress: []
  # The cluster's DNS, as NetworkPolicy peers.
  dns:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      podSelector: {matchLabels: {k8s-app: kube-dns}}

# The memory limit must cover four times limits.buffered_bytes (512 MiB), and every stdio server.
resources:
  requests: {cpu: 500m, memory: 256Mi}
  limits: {memory: 3Gi}

# Under this one, Landlock confines stdio servers, if the node's kernel has it. A Localhost profile that also allows user
# namespaces and mounts in them lets the gateway use those. `mcpgate check` in a pod says what holds.
seccompProfile: {type: RuntimeDefault}

env: []
volumes: []
volumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
