{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "lakevac.name" . }}
spec:
  podSelector:
    matchLabels: {{- include "lakevac.selector" (list . "coordinator") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "lakevac.selector" (list . "workers") | nindent 14 }}
      ports:
        - port: {{ .Values.port }}
---
# Nothing connects to a worker.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "lakevac.name" . }}-workers
spec:
  podSelector:
    matchLabels: {{- include "lakevac.selector" (list . "workers") | nindent 6 }}
  policyTypes: [Ingress]
{{- end }}
