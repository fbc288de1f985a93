package plan

import (
	"testing"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestOneClaimsFindingsOnTwoHostsAreStartedEachByItsOwnHostsRule(t *testing.T) {
	on := func(host string) *RetestOrder {
		return &RetestOrder{
			RetestRef: marker.RetestRef{Finding: host, Item: "one claim"}, Ready: true, Origin: &record.Session{Address: "https://" + host},
			Policy: config.Retest{Mode: config.RetestRun, Targets: config.Hosts{"shop.example"}},
		}
	}
	got := Batches([]*RetestOrder{on("elsewhere.example"), on("shop.example")}, Spending{}, 2, noon)
	if len(got) != 2 || got[0].Run || !got[1].Run {
		t.Errorf("want a session to be left to a person, and one to be started: %+v", got)
	}
}
