# Uses every part of the chart.
image: {repository: mcpgate, tag: "7", pullSecrets: [pull]}
tls: {secretName: certificate}
preStopSeconds: 15
config:
  mcp_servers:
    - {type: url, name: crm, url: "http://crm.tools.svc/mcp", headers: {Authorization: "Bearer ${file:crm-token}"}}
  gateway:
    public_url: https://gw.example.com:8443
    allowed_hosts: [gw.internal]
    rule_files: [rules.json]
    limits: {drain_seconds: 120.5, buffered_bytes: 1073741824}
    audit: {retention_days: 90, archive_folder: /archive}
files:
  rules.json: |
    [{"id": "account", "effect": "deny", "when": [{"arg": "/id", "equals": 9007199254740993}]}]
ingress: {enabled: true, className: nginx, tlsSecretName: public, annotations: {note: "a: b"}}
service: {port: 443, annotations: {note: "a: b"}}
networkPolicy:
  clients: []
  serverNamespaces: [tools]
  agentNamespaces: [agents]
  agentEgress: [{to: [{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: 443}]}]
  gatewayEgress: [{to: [{podSelector: {matchLabels: {app: postgres}}}], ports: [{port: 5432}]}]
seccompProfile: {type: Localhost, localhostProfile: mcpgate.json}
env: [{name: TZ, value: UTC}]
volumes: [{name: archive, persistentVolumeClaim: {claimName: archive}}]
volumeMounts: [{name: archive, mountPath: /archive}]
podAnnotations: {note: "a: b"}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: gateways, operator: Exists}]
