// Command adapter is findingsync with a tracker of its own, beside Gitea. Copy
// this folder to start an adapter: docs/adapters.md has the steps.
package main

import (
	"github.com/findingsync/findingsync/cmd"
	"github.com/findingsync/findingsync/examples/adapter/folder"
	"github.com/findingsync/findingsync/trackers/gitea"
)

func main() {
	cmd.Main(folder.Adapter(), gitea.Adapter())
}
