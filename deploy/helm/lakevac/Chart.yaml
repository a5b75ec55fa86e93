apiVersion: v2
name: lakevac
description: Vacuums Delta Lake and Iceberg tables on a schedule, over a pool of workers
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
