{{- if not .Values.key.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "lakevac.name" . }}
data:
  key: {{ required "Run `lakevac keygen lakevac.key` and pass --set-file key.contents=lakevac.key, or set key.existingSecret." .Values.key.contents | b64enc }}
{{- end }}
