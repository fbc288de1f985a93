apiVersion: v2
name: findingsync
description: Keeps a pentest platform's findings in step with Jira, GitHub, GitLab, Gitea and Azure Boards tickets
type: application
version: 0.1.0
kubeVersion: ">=1.25.0-0"
