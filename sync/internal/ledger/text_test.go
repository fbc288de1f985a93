package ledger

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox/workload"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func sampleText() record.Text {
	f := workload.Finding(0)
	return record.Text{Title: f.Title, Description: f.Description, PoC: f.PoC, Impact: f.Impact, Remediation: f.Remediation}
}

func TestTheFirstReleaseCanReadAPackedText(t *testing.T) {
	var got record.Text
	if err := json.NewDecoder(flate.NewReader(bytes.NewReader(Pack(sampleText())))).Decode(&got); err != nil || got != sampleText() {
		t.Errorf("the standard library read %+v, %v", got, err)
	}
}

func BenchmarkPack(b *testing.B) {
	text := sampleText()
	b.ReportAllocs()
	for b.Loop() {
		Pack(text)
	}
}
