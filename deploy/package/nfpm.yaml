# Read by deploy/release.sh, which sets the variables and runs in the repository's root.
name: findingsync
version: ${VERSION}
arch: ${ARCH}
platform: linux
section: admin
maintainer: The findingsync authors
description: Keeps a pentest platform's findings in step with Jira, GitHub, GitLab, Gitea and Azure Boards tickets
depends:
  - ca-certificates
  - systemd
umask: 0o022
contents:
  - {src: "${BINARY}", dst: /usr/bin/findingsync, expand: true, file_info: {mode: 0o755}}
  - {src: deploy/systemd/findingsync.service, dst: /usr/lib/systemd/system/findingsync.service, file_info: &readable {mode: 0o644}}
  - {src: deploy/systemd/sysusers.conf, dst: /usr/lib/sysusers.d/findingsync.conf, file_info: *readable}
  - {src: deploy/systemd/tmpfiles.conf, dst: /usr/lib/tmpfiles.d/findingsync.conf, file_info: *readable}
  - {dst: /usr/share/findingsync, type: dir}
  - {src: deploy/systemd/config.yaml, dst: /usr/share/findingsync/config.yaml, file_info: *readable}
  - {src: config.example.yaml, dst: /usr/share/findingsync/config.example.yaml, file_info: *readable}
  - {src: deploy/helm/findingsync/alerts.yaml, dst: /usr/share/findingsync/alerts.yaml, file_info: *readable}
  - {dst: /usr/share/doc/findingsync, type: dir}
  - {src: docs/*.md, dst: /usr/share/doc/findingsync/, file_info: *readable}
scripts:
  postinstall: deploy/package/postinstall.sh
  preremove: deploy/package/preremove.sh
  postremove: deploy/package/postremove.sh
