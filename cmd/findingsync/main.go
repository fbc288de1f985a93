// Command findingsync keeps a pentest platform's findings and a team's tickets in step.
package main

import (
	"github.com/findingsync/findingsync/cmd"
	"github.com/findingsync/findingsync/trackers/azure"
	"github.com/findingsync/findingsync/trackers/gitea"
	"github.com/findingsync/findingsync/trackers/github"
	"github.com/findingsync/findingsync/trackers/gitlab"
	"github.com/findingsync/findingsync/trackers/jira"
)

func main() {
	cmd.Main(jira.Adapter(), github.Adapter(), gitea.Adapter(), gitlab.Adapter(), azure.Adapter())
}
