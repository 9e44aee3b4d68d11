apiVersion: v2
name: loredb
description: Self-hosted long-term memory for AI agents
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
