{{- if not .Values.serviceAccount.existing }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "lakevac.name" . }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
