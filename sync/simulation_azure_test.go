package sync

// This file is what the simulation does differently on Azure Boards.

import (
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
)

// becomeAzure makes a remote an organisation with one of the four processes. Its accounts have the names that the config lists.
func (r *remote) becomeAzure(seed uint64) {
	process := azuresim.Processes[seed/10%uint64(len(azuresim.Processes))]
	r.Desk, r.keys = azuresim.New(process, azuresim.Options{BareLogins: true}), "type: azure"
	r.place, r.second, r.other = "Web Shop", "App", "Ops"
}

// drawAzure lets the seed throw some of the simulator's switches.
func (w *world) drawAzure(sim *azuresim.Server) {
	for _, position := range azuresim.Positions() {
		if w.chance(0.15) {
			sim.Set(position.Apply)
			w.tell("azure has a habit: %s", position.Name)
		}
	}
	sim.Set(func(o *azuresim.Options) { o.Root, o.QueryLag = "", w.lag })
}
