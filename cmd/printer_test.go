package cmd

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
)

func TestNeighboursShareTheirRemedy(t *testing.T) {
	var out strings.Builder
	(&printer{out: &out}).attention([]report.Attention{
		{Subject: "SEC-1", Reason: "request_refused", Detail: "forbidden", Remedy: "allow it"},
		{Subject: "SEC-2", Reason: "request_refused", Detail: "forbidden", Remedy: "allow it"},
		{Subject: "SEC-3", Reason: "request_refused", Detail: "locked", Remedy: "unlock it"},
	})
	want := `  SEC-1 [request_refused]: forbidden
  SEC-2 [request_refused]: forbidden
    → allow it
  SEC-3 [request_refused]: locked
    → unlock it
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
