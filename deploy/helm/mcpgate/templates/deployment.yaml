{{- $scheme := ternary "HTTP" "HTTPS" .Values.tls.endedByProxy }}
{{- $drain := dig "gateway" "limits" "drain_seconds" 30 .Values.config | ceil | int }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "mcpgate.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # An old pod stops only once its successor has been ready for a while.
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{ include "mcpgate.selector" . }}
  template:
    metadata:
      labels: {{ include "mcpgate.labels" . }}
      annotations:
        # A changed config rolls the pods.
        mcpgate/config-digest: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # The pause, the drain, and time to end the servers and flush the sinks.
      terminationGracePeriodSeconds: {{ add .Values.preStopSeconds $drain 20 }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {{ toJson .Values.seccompProfile }}
      containers:
        - name: mcpgate
          image: {{ printf "%s:%s" (required "set image.repository to the image that you built" .Values.image.repository) (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          ports:
            - {name: gateway, containerPort: 8787}
            - {name: replicas, containerPort: 8788}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: gateway, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 150
          # Not /readyz: a restart would not bring the database back.
          livenessProbe:
            httpGet: {path: /healthz, port: gateway, scheme: {{ $scheme }}}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: gateway, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # SIGTERM closes the listener at once, so routing must have stopped before it.
            preStop:
              exec:
                command: [sleep, {{ quote .Values.preStopSeconds }}]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: config, mountPath: /etc/mcpgate, readOnly: true}
            - {name: data, mountPath: /var/lib/mcpgate}
            - {name: home, mountPath: /var/cache/mcpgate}
            - {name: tmp, mountPath: /tmp}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          projected:
            defaultMode: 288  # 0440
            sources:
              - configMap: {name: {{ include "mcpgate.name" . }}}
              - secret: {name: {{ quote .Values.secretName }}}
              {{- with .Values.tls.secretName }}
              - secret: {name: {{ quote . }}}
              {{- end }}
        - {name: data, emptyDir: {}}
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ include "mcpgate.selector" $ }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
