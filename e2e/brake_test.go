package e2e

import (
	"fmt"
	"testing"
)

func TestSIGHUPWithAHoldStopsAnImportAfterTheWriteInFlight(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = seldom
	for i := range 5 {
		w.add(fmt.Sprint("Injection ", i))
	}
	create := holdFirst(w.gate, isCreate)
	run := w.background("run", "--log-level", "debug")
	run.until("the create", create.holding)
	w.routeKeys = ", hold: true"
	w.reload(run)
	create.release()
	run.logged("cycle", 2)
	w.wantTickets(1)
	wantContains(t, w.run(0, "status"), "4 held")

	w.routeKeys = ""
	w.reload(run)
	w.once()
	w.wantTickets(5)
}
