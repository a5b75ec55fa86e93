{{- $self := list . "workers" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "lakevac.name" . }}-workers
  labels: {{- include "lakevac.selector" $self | nindent 4 }}
spec:
  replicas: {{ .Values.workers.replicas }}
  selector:
    matchLabels: {{- include "lakevac.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "lakevac.podLabels" $self | nindent 8 }}
      annotations:
        # Workers read the key once, so a new one must restart them.
        checksum/key: {{ sha256sum .Values.key.contents | quote }}
    spec:
      {{- include "lakevac.pod" $self | nindent 6 }}
      containers:
        - name: worker
          command: [lakevac-worker]
          args:
            - --connect=tcp://{{ include "lakevac.name" . }}:{{ .Values.port }}
            {{- range .Values.workers.allow }}
            - {{ printf "--allow=%s" . | quote }}
            {{- end }}
          {{- include "lakevac.container" $self | nindent 10 }}
